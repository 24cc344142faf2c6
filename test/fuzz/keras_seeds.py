"""Small Keras models that have most kinds of layer and setting between them."""

import json

PENALTY = {"class_name": "L1L2", "config": {"l1": 0.1, "l2": 0.1}}
WINDOW = {"kernel_size": 2, "strides": 1, "padding": "same", "dilation_rate": 1}
CELL = {"units": 2, "return_sequences": True, "go_backwards": False, "dropout": 0.1}


def layer(kind, **settings):
    return {"class_name": kind, "config": settings}


# By the shape of an example.
LAYERS = {
    (4,): [
        layer("Dense", units=2, activation="gelu", use_bias=True, kernel_regularizer=PENALTY),
        layer("Dense", units=2, kernel_initializer=layer("VarianceScaling", scale=2)),
        layer("Dense", units=2, kernel_constraint=layer("MaxNorm", max_value=2, axis=0)),
        layer("Rescaling", scale=0.5, offset=1),
        layer("ReLU", max_value=6, negative_slope=0.1, threshold=0),
        layer("Dropout", rate=0.5, noise_shape=[None, 1], seed=1),
        layer("Normalization", axis=-1, mean=[0, 1, 2, 3], variance=[1, 1, 1, 1]),
        layer("Reshape", target_shape=[2, -1]),
        layer("RepeatVector", n=2),
        layer("Embedding", input_dim=5, output_dim=2, mask_zero=True),
    ],
    (4, 2): [
        *(layer(kind, **CELL) for kind in ("LSTM", "GRU", "SimpleRNN")),
        layer("RNN", cell=layer("LSTMCell", units=2)),
        layer("Bidirectional", layer=layer("GRU", **CELL), merge_mode="sum"),
        layer("TimeDistributed", layer=layer("Dense", units=2)),
        layer("Conv1D", filters=2, kernel_size=2, padding="causal"),
        layer("LocallyConnected1D", filters=2, kernel_size=2),
        layer("Masking", mask_value=0),
        layer("Permute", dims=[2, 1]),
        layer("PReLU", shared_axes=[1]),
        layer("LayerNormalization", axis=[1, 2], epsilon=0.1),
        layer("GroupNormalization", groups=2, axis=-1),
    ],
    (4, 4, 2): [
        layer("Conv2D", filters=2, groups=2, data_format="channels_first", **WINDOW),
        layer("Conv2DTranspose", filters=2, output_padding=None, **WINDOW),
        layer("SeparableConv2D", filters=2, depth_multiplier=2, **WINDOW),
        layer("DepthwiseConv2D", depth_multiplier=2, **WINDOW),
        layer("ConvLSTM1D", filters=2, **WINDOW),
        layer("AveragePooling2D", pool_size=[2, 2], strides=[1, 2], padding="same"),
        layer("GlobalMaxPooling2D", keepdims=True),
        layer("ZeroPadding2D", padding=[[1, 0], [0, 1]]),
        layer("Cropping2D", cropping=1),
        layer("UpSampling2D", size=[2, 2], interpolation="bilinear"),
        layer("Resizing", height=3, width=5, interpolation="bicubic"),
        layer("BatchNormalization", axis=-1, momentum=0.9),
        layer("RandomFlip", mode="horizontal"),
    ],
}
MERGES = [
    layer("Add"),
    layer("Concatenate", axis=-1),
    layer("Dot", axes=[1, 1], normalize=True),
    layer("Attention", use_scale=True),
    layer("MultiHeadAttention", num_heads=2, key_dim=2, attention_axes=[1]),
]
COMPILED = {
    "optimizer": layer("Adam", clipnorm=1, amsgrad=True, weight_decay=0.1),
    "loss": [layer("BinaryCrossentropy", from_logits=True, label_smoothing=0.1)],
    "loss_weights": [0.5],
    "metrics": ["accuracy", layer("AUC", num_thresholds=5)],
}


def source(shape):
    return layer("InputLayer", name="x", batch_shape=[None, *shape], dtype="float32")


def sequential(shape, *layers):
    return layer("Sequential", name="inner", layers=[source(shape), *layers])


def functional(item, calls):
    """`item` is called on the input."""
    item = json.loads(json.dumps(item))
    item["config"]["name"] = "y"
    layers = [
        source((4, 2)) | {"name": "x", "inbound_nodes": []},
        item | {"name": "y", "inbound_nodes": calls},
    ]
    ends = {"input_layers": [["x", 0, 0]], "output_layers": [["y", 0, 0]]}
    return layer("Functional", name="model", layers=layers, **ends)


def models():
    for shape, layers in LAYERS.items():
        yield from (sequential(shape, each) for each in layers)
    yield sequential((4,), layer("Dense", units=1)) | {"compile_config": COMPILED}

    x, old_x = layer("__keras_tensor__", keras_history=["x", 0, 0]), ["x", 0, 0, {}]
    for merge in MERGES:
        is_listed = merge["class_name"] != "MultiHeadAttention"
        yield functional(merge, [{"args": [[x, x]] if is_listed else [x, x], "kwargs": {}}])
    yield functional(MERGES[0], [[old_x, old_x]]) | {"keras_version": "2.15.0"}
    yield functional(sequential((4, 2), layer("Flatten")), [{"args": [x], "kwargs": {}}])
    for function, keywords in [
        ("math.reduce_sum", {"axis": [1], "keepdims": True}),
        ("reshape", {"shape": [-1, 8]}),
        ("split", {"num_or_size_splits": 2, "axis": 1}),
    ]:
        yield functional(layer("TFOpLambda", function=function), [["x", 0, 0, keywords]])
    index = [{"start": None, "stop": None, "step": None}, {"start": 1, "stop": 3, "step": 1}]
    slicing = layer("SlicingOpLambda", function="__operators__.getitem")
    yield functional(slicing, [["x", 0, 0, {"slice_spec": index}]])
    node = {"name": "y", "op": "Mean", "input": ["x", "axis"], "attr": {"keep_dims": {"b": True}}}
    yield functional(layer("TensorFlowOpLayer", node_def=node, constants={"1": 1}), [[old_x]])
