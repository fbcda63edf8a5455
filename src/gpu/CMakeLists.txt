rwheel_layer(gpu USES wheel catalogue)
