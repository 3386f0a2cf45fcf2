# Creates conda environments for ./run. Expects $root, the checkout.

micromamba_release=${LUPI_MICROMAMBA_RELEASE:-https://github.com/mamba-org/micromamba-releases/releases/download/2.3.2-0}

# Downloads micromamba to $1 and checks it against the digest published with the release.
fetch_micromamba() {
  local platform expected actual
  case "$(uname -s)-$(uname -m)" in
    Linux-x86_64) platform=linux-64 ;;
    Linux-aarch64) platform=linux-aarch64 ;;
    *) echo "run: lupi builds on Linux, for x86-64 or 64-bit Arm" >&2; return 1 ;;
  esac
  echo "run: found no micromamba, mamba or conda; fetching micromamba into $(dirname "$1")" >&2
  mkdir -p "$(dirname "$1")"
  curl -fsSL --retry 3 -o "$1.part" "$micromamba_release/micromamba-$platform" || return 1
  expected=$(curl -fsSL --retry 3 "$micromamba_release/micromamba-$platform.sha256") || return 1
  actual=$(sha256sum <"$1.part")
  if [[ ${actual:0:64} != "${expected:0:64}" ]]; then
    rm -f "$1.part"
    echo "run: the micromamba download has the wrong digest, and was discarded" >&2
    return 1
  fi
  chmod +x "$1.part"
  mv "$1.part" "$1"
}

find_manager() {
  local own="$root/.tools/micromamba" name
  for name in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
    type -P "$name" && return
  done
  [[ -x $own ]] || fetch_micromamba "$own" || return 1
  echo "$own"
}

# Creates the environment in folder $1 from file $2, unless it was made from that very file.
ensure_environment() {
  local manager
  cmp -s "$2" "$1/made-from.yml" && return
  manager=$(find_manager) || return 1
  echo "run: creating $1 with $manager" >&2
  rm -rf "$1"
  if [[ $manager == "$root/.tools/"* ]]; then
    "$manager" create --yes --quiet --root-prefix "$root/.tools/mamba" --prefix "$1" --file "$2" >&2
  else
    "$manager" env create --yes --quiet --prefix "$1" --file "$2" >&2
  fi
  cp "$2" "$1/made-from.yml"
}
