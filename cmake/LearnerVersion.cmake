# Writes to OUTPUT the definition of a digest of SOURCES.
set(digests "")
foreach(file IN LISTS SOURCES)
  file(SHA256 ${file} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 version ${digests})
file(WRITE ${OUTPUT} "// NOLINTNEXTLINE(misc-use-internal-linkage): declared in training_keys.h\n"
  "namespace lupi { const char* learner_version() { return \"${version}\"; } }\n")
