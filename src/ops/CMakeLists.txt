rwheel_layer(ops USES backend)
rwheel_embed(ops shim/shim.py shim_script)
rwheel_embed(ops build/hooks.py build_hooks_script)
