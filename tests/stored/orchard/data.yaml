train: images/train
val: images/val
names: [unripe, ripe]
