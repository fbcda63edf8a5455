rwheel_layer(ops USES resolver env index)
rwheel_embed(ops shim/stand_in.py stand_in_script)
rwheel_embed(ops source/hooks.py build_hooks_script)
