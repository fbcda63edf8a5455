find_package(pegtl REQUIRED)

rwheel_layer(spec USES base LINKS taocpp::pegtl)
