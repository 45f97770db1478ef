_target_: catgrid.models.linear.Linear
