"""The flags that come with any SOURCE, and how examples are fitted to a model."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from made_up import write, write_png
from sequential import seen, write_echo
from shell import load, refuse, same_bits, weft, weft_json

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 4, 6, 3), "u1")
CLASSES = np.array([0, 0, 1, 1, 2, 2])
NAMES = ["ant", "bee", "cat"]


@pytest.fixture
def pictures():
    for number, (pixels, label) in enumerate(zip(PIXELS, CLASSES, strict=True)):
        write_png(f"pictures/{NAMES[label]}/{number}.png", pixels)
    np.savez("last.npz", x=PIXELS, y=CLASSES)
    np.savez("first.npz", x=PIXELS.transpose(0, 3, 1, 2), y=CLASSES)
    weft("new mlp --input 4x6x3 --classes 3 -o mlp.json")


@pytest.mark.parametrize("source", ["pictures", "last.npz", "first.npz"])
def test_images_take_the_models_size_channels_and_layout(pictures, source):
    # Halving takes the mean of each two by two.
    halved = PIXELS.reshape(6, 2, 2, 3, 2, 3).mean((2, 4))
    np.testing.assert_array_equal(seen([2, 3, 3], f"--data {source}"), halved)
    np.testing.assert_array_equal(
        seen([3, 2, 3], f"--data {source} --layout nchw"), halved.transpose(0, 3, 1, 2)
    )
    np.testing.assert_array_equal(seen([3, 4, 6], f"--data {source}"), PIXELS.transpose(0, 3, 1, 2))
    grey = PIXELS @ [0.299, 0.587, 0.114]
    np.testing.assert_allclose(seen([4, 6], f"--data {source}"), grey, atol=1)


def test_a_named_data_set_is_resized():
    plain = seen([28, 28], "--data fashion_mnist:test[:3]")
    halved = plain.reshape(3, 14, 2, 14, 2, 1).mean((2, 4)).repeat(3, -1)
    np.testing.assert_array_equal(seen([14, 14, 3], "--data fashion_mnist:test[:3]"), halved)


def test_sequences_are_not_taken_for_images():
    np.savez("steps.npz", x=np.ones((2, 10, 5), "f4"))
    write_echo([6, 5])
    assert "does not fit" in refuse("predict echo.json --data steps.npz")
    assert seen([6, 5], "--data steps.npz --max-length 6").shape == (2, 6, 5)


def test_other_data_is_numbered_by_the_training_classes(pictures):
    shutil.copytree("pictures/cat", "cats/cat")
    np.savez("cats.npz", x=PIXELS[4:], y=CLASSES[4:])
    train = "train mlp.json --data pictures --scale 1/255 --save m.weftmodel --validation"
    (by_number,), (by_name,) = weft_json(train, "cats.npz"), weft_json(train, "cats")
    assert by_name["val_loss"] == by_number["val_loss"]
    assert weft_json("inspect m.weftmodel")[0]["classes"] == NAMES
    assert weft_json("eval m.weftmodel --data cats")[0]["loss"] == by_name["val_loss"]

    Path("cats/cat").rename("cats/dog")
    assert '"dog", is not one of ant, bee, cat' in refuse("eval m.weftmodel --data cats")
    weft("predict m.weftmodel --data cats")


def test_a_saved_model_keeps_the_order_of_its_columns():
    write("a.csv", "u,v,label\n1,20,no\n3,40,yes\n")
    write("b.csv", "label,v,u\nno,20,1\nyes,40,3\n")
    weft("new mlp --input 2 --classes 2 -o mlp.json")
    (epoch,) = weft_json("train mlp.json --data a.csv --validation b.csv --save m.weftmodel")
    for name in ("a.csv", "b.csv"):
        assert weft_json(f"eval m.weftmodel --data {name}")[0]["loss"] == epoch["val_loss"]


def test_the_outputs_must_be_enough_for_the_classes(pictures):
    weft("new mlp --input 4x6x3 --classes 2 -o few.json")
    message = refuse("train few.json --data pictures")
    assert "pictures has 3 classes (ant, bee, cat), but the model gives 2 scores" in message
    weft("new mlp --input 4x6x3 -o many.json")
    assert "gives 10 scores" in weft("train many.json --data pictures").stderr


def test_classes_are_one_hot_for_a_loss_that_takes_rows(pictures):
    np.savez("rows.npz", x=PIXELS, y=np.eye(3, dtype="f4")[CLASSES])
    train = "train mlp.json --scale 1/255 --loss categorical_crossentropy"
    weft(f"{train} --data rows.npz --save-weights a.npz")
    weft(f"{train} --data pictures --validation pictures --save-weights b.npz")
    assert same_bits("a.npz", "b.npz")


def test_bad_examples_are_refused_or_counted(pictures):
    weft("train mlp.json --data pictures --save-weights clean.npz")
    for name in ("ant/00.png", "cat/9.png"):
        write(f"pictures/{name}", Path("pictures/ant/0.png").read_bytes()[:60])
    assert "ant/00.png" in refuse("train mlp.json --data pictures --no-shuffle")
    result = weft("train mlp.json --data pictures --skip-bad-examples --save-weights w.npz")
    assert "skipped 2 bad examples of pictures, and kept 6" in result.stderr
    assert "cat/9.png" in result.stderr
    assert same_bits("w.npz", "clean.npz")


@pytest.mark.parametrize("labels", ["y.csv", "y.npy", "y.npz"])
def test_labels_apart_are_sliced_with_their_examples(pictures, labels):
    np.save("x.npy", PIXELS)
    np.save("y.npy", CLASSES)
    np.savez("y.npz", y=CLASSES)
    write("y.csv", "".join(f"{label}\n" for label in CLASSES))
    train = "train mlp.json --scale 1/255 --data {0}[:4] --validation {0}[4:]"
    (joined,) = weft_json(train.format("last.npz"))
    (apart,) = weft_json(train.format("x.npy"), "--labels", labels)
    assert (apart["loss"], apart["val_loss"]) == (joined["loss"], joined["val_loss"])
    message = refuse(f"train mlp.json --data x.npy --labels {labels}[:5]")
    assert "6 examples, but 5 labels" in message


def test_an_output_may_not_replace_a_sliced_input(pictures):
    assert "also an input" in refuse("train mlp.json --data last.npz[:3] --save last.npz")


GOOD, BAD = ["fine", "superb", "très bon"], ["dull", "awful", "mauvais"]


@pytest.fixture
def reviews():
    random = np.random.default_rng(1)
    rows = ["review,label"]
    for name, words in (("neg", BAD), ("pos", GOOD)):
        for number in range(40):
            text = " ".join(random.choice([*words, "the film"], random.integers(4, 60)))
            write(f"reviews/{name}/{number:02}.txt", text)
            rows.append(f"{text},{name}")
    write("reviews.csv", "\n".join(rows))
    weft("new text --input 16 --classes 2 -o text.json")


LEARN = "--epochs 12 --learning-rate 0.02"


def test_text_is_encoded_by_a_vocabulary_that_the_model_keeps(reviews):
    assert "needs --vocabulary" in refuse("train text.json --data reviews")
    weft(
        f"train text.json --data reviews {LEARN} --build-vocabulary 300",
        *["--save-vocabulary", "v.subwords", "--save", "m.weftmodel", "--save-weights", "a.npz"],
    )
    assert "'superb_'\n" in Path("v.subwords").read_text()
    assert weft_json("eval m.weftmodel --data reviews")[0]["accuracy"] > 0.95

    for flags in ("--vocabulary v.subwords", "--build-vocabulary 300"):
        weft(f"train text.json --data reviews.csv {LEARN} {flags} --save-weights b.npz")
        assert same_bits("a.npz", "b.npz")

    write("new/1.txt", "superb and fine")
    write("new/2.txt", "awful and dull")
    weft("predict m.weftmodel --data new --output class -o classes.npz")
    assert load("classes.npz")["class"].tolist() == [1, 0]


def test_text_is_cut_and_padded_to_a_models_length():
    write("v.subwords", "### SubwordTextEncoder\n### Metadata: {}\n'a_'\n'b_'\n")
    write("texts/1.txt", "a b ")
    write("texts/2.txt", "b b a a b ")
    flags = "--data texts --vocabulary v.subwords"
    assert seen([4], flags).tolist() == [[1, 2, 0, 0], [2, 2, 1, 1]]
    assert seen([4], f"{flags} --max-length 3").tolist() == [[1, 2, 0, 0], [2, 2, 1, 0]]


def test_a_model_of_free_length_keeps_its_max_length(reviews):
    model = json.loads(Path("text.json").read_text())
    model["config"]["layers"][0]["config"]["batch_shape"] = [None, None]
    write("free.json", json.dumps(model))
    train = f"train free.json --data reviews --validation reviews {LEARN} --build-vocabulary 300"
    last = weft_json(f"{train} --max-length 20 --save m.weftmodel")[-1]
    assert last["val_accuracy"] > 0.95
    assert weft_json("eval m.weftmodel --data reviews")[0]["loss"] == last["val_loss"]
    assert weft_json("eval m.weftmodel --data reviews --max-length 2")[0]["loss"] > last["val_loss"]


def test_the_embedding_must_have_a_row_for_each_id(reviews):
    write("small.json", Path("text.json").read_text().replace("10000", "260"))
    message = refuse("train small.json --data reviews --build-vocabulary 270")
    assert "the model's embedding has 260 rows" in message


def test_only_text_has_a_vocabulary(pictures):
    assert "no text" in refuse("train mlp.json --data last.npz --build-vocabulary 300")
    assert "no text" in refuse("train mlp.json --data last.npz --save-vocabulary v.subwords")
