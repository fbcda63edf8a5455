# Debian's CMake files for libzip name programs that its package leaves out, so all are found by pkg-config.
find_package(PkgConfig REQUIRED)
pkg_check_modules(WHEEL_LIBRARIES REQUIRED IMPORTED_TARGET libzip libarchive libisal libzstd)

rwheel_layer(wheel USES spec LINKS PkgConfig::WHEEL_LIBRARIES)
