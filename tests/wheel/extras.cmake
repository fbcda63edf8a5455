# The tests make source archives with libarchive.
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBARCHIVE REQUIRED IMPORTED_TARGET libarchive)
target_link_libraries(wheel_tests PRIVATE PkgConfig::LIBARCHIVE)
