find_package(tomlplusplus REQUIRED)

rwheel_layer(catalogue USES spec LINKS tomlplusplus::tomlplusplus)
rwheel_embed(catalogue catalogue.toml builtin_catalogue_text)
