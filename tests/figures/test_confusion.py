import numpy as np

from charcnn.figures import confusion
from tests.noisy import MARKUP


def test_a_close_up_keeps_the_worst_confusions_and_shares_of_whole_classes():
    matrix = 50 * np.eye(60, dtype=int)
    matrix[7, 40], matrix[59, 3], matrix[7, 8] = 40, 20, 10
    assert confusion.worst(matrix, 9) == [(7, 40), (59, 3), (7, 8)]
    assert (classes := confusion.most_confused(matrix, 4)) == [3, 7, 40, 59]
    figure = confusion.figure(matrix, list(map(str, range(60))), True, classes)
    assert list(figure.data[2].text[4:8]) == ["0", "50%", "40%", "0"]
    assert tuple(figure.data[1].customdata[6]) == (7, 40)
    assert confusion.most_confused(matrix, 80) == list(range(60))


def test_labels_stay_text_and_an_empty_class_draws_blank():
    figure = confusion.figure(np.array([[3, 1], [0, 0]]), [MARKUP, "b"], shares=True)
    assert "<b>" not in "".join([*figure.layout.xaxis.ticktext, *figure.data[1].hovertext])
    assert np.sign(figure.data[0].z).tolist() == [[1, -1], [0, 0]]
