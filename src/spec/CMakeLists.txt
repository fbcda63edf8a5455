find_package(pegtl REQUIRED)
find_package(tomlplusplus REQUIRED)

rwheel_layer(spec USES base LINKS taocpp::pegtl tomlplusplus::tomlplusplus)
