find_package(CURL REQUIRED)
find_package(simdjson REQUIRED)

rwheel_layer(index USES wheel LINKS CURL::libcurl simdjson::simdjson)
