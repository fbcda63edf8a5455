rwheel_layer(ops USES resolver env index)
