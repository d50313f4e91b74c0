tenon_layer(check tenon_job)
