rwheel_layer(backend USES resolver env index)
