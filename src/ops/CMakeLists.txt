rwheel_layer(ops USES resolver env index)
rwheel_embed(ops shim/stand_in.py stand_in_script)
