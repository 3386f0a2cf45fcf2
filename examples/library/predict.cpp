// Labels a picture that is held in memory. Usage: predict MODEL PICTURE

#include <lupi/predictor.h>

#include <fstream>
#include <iostream>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  try {
    const lupi::Predictor predictor(argv[1]);
    std::ifstream file(argv[2], std::ios::binary);
    const std::string picture(std::istreambuf_iterator<char>(file), {});
    const lupi::Prediction prediction = predictor.predict_encoded(std::as_bytes(std::span(picture)));
    std::cout << prediction.label << ' ' << prediction.score << '\n';
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
