#pragma once

#include <string>

namespace lupi {

/// The names of FFmpeg's demuxers for the registered video formats, between commas.
std::string video_demuxers();

}  // namespace lupi
