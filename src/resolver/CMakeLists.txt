rwheel_layer(resolver USES index)
