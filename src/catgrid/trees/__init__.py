"""One histogram grower for four tree shapes, alone, in forests and under boosting."""
