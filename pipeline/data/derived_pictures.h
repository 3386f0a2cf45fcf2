#pragma once

#include "core/text.h"

namespace lupi {

/// Takes out, and returns, the pictures that describe other pictures of the sorted list: masks in a folder beside
/// `images`, masks named after their picture, and flow images among a clip's frames.
Strings take_derived_pictures(Strings& pictures);

}  // namespace lupi
