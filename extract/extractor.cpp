#include "extract/extractor.h"

#include <opencv2/core.hpp>

namespace lupi {

Digest Vocabulary::digest() const {
  Hasher hasher;
  for (const Features* part : {&centres, &variances, &weights}) {
    hasher.add(part->cols()).add(bytes_of(part->data(), part->size()));
  }
  return hasher.digest();
}

std::string problem_of(const std::function<void()>& work) {
  try {
    work();
    return "";
  } catch (const ExtractorError&) {
    throw;
  } catch (const Error& error) {
    return error.what();
  } catch (const cv::Exception& error) {
    return "cannot be decoded: " + join(split(trim(error.err), '\n'), " ");
  }
}

}  // namespace lupi
