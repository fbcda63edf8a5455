find_package(tomlplusplus REQUIRED)

rwheel_layer(gpu USES spec LINKS tomlplusplus::tomlplusplus)
rwheel_embed(gpu catalogue.toml builtin_catalogue_text)
