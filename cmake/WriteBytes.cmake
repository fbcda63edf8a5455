# Writes SYMBOL.cpp, which defines rwheel::LAYER::SYMBOL as the bytes of the file INPUT.
file(READ "${INPUT}" hex HEX)
string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
file(WRITE "${SYMBOL}.cpp" "#include <string_view>
namespace rwheel::${LAYER} {
static constexpr char ${SYMBOL}_bytes[] = {${bytes}};
extern const std::string_view ${SYMBOL};
const std::string_view ${SYMBOL}{${SYMBOL}_bytes, sizeof ${SYMBOL}_bytes};
}
")
