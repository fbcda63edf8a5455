rwheel_layer(ops USES backend)
rwheel_embed(ops shim/shim.py shim_script)
rwheel_embed(ops setup/applications.toml known_applications_text)
rwheel_embed(ops build/hooks.py build_hooks_script)
