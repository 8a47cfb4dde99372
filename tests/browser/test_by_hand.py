"""The by-hand lesson in a one-file page with no server, and its arithmetic against torch's."""

import re
import string

import pytest
import torch
from playwright.sync_api import expect
from torch.nn import functional

from charcnn import paths
from charcnn.figures.scripts import module_url

ALPHABET = string.ascii_lowercase + " "
WIDTHS_AND_KERNELS = [(3, 1), (3, 1), (4, 1), (3, 2)]  # of each challenge


@pytest.fixture(scope="module")
def document(browser, tmp_path_factory):
    file = tmp_path_factory.mktemp("by-hand") / "lesson.html"
    styles = (paths.ASSETS / "web" / "by_hand.css").read_text(encoding="utf-8")
    file.write_text(
        f"""<!doctype html><meta charset="utf-8"><style>{styles}</style><main></main>
        <script type="module">
          import {{ mount }} from "{module_url("by_hand.js")}";
          import * as network from "{module_url("by_hand_network.js")}";
          const main = document.querySelector("main");
          window.start = (state) => mount(main, state, (state) => (window.state = state));
          window.network = network;
        </script>""",
        encoding="utf-8",
    )
    page = browser.new_page(offline=True, reduced_motion="reduce")
    page.clock.install(time=0)
    page.goto(file.as_uri())
    page.clock.pause_at(3600)  # from here on, time passes only when a test says so
    yield page
    page.close()


@pytest.fixture
def lesson(document):
    document.evaluate("start()")
    yield document
    assert not document.page_errors()


def press(page, name):
    page.get_by_role("button", name=name).click()


def working(page, card):
    return " ".join(page.get_by_test_id(card).locator(".bh-working").text_content().split())


def numbers(page, card):
    return [float(n) for n in re.findall(r"-?[\d.]+", working(page, card).replace("−", "-"))]


def random_parameters(challenge):
    """Kernel weights, kernel biases, votes and the bias of the score."""
    width, kernels = WIDTHS_AND_KERNELS[challenge]
    generator = torch.Generator().manual_seed(challenge)
    shapes = (kernels, len(ALPHABET), width), (kernels,), (kernels,), ()
    return [torch.randn(shape, generator=generator, dtype=torch.double) for shape in shapes]


def as_json(weights, biases, votes, bias):
    kernels = [
        {
            "weights": [dict(zip(ALPHABET, slot, strict=True)) for slot in kernel.T.tolist()],
            "bias": biases[k].item(),
            "vote": votes[k].item(),
        }
        for k, kernel in enumerate(weights)
    ]
    return {"kernels": kernels, "bias": bias.item()}


def torch_forward(text, weights, biases, votes, bias):
    padded = text.lower().ljust(weights.shape[2])
    one_hot = torch.tensor([[letter == row for letter in padded] for row in ALPHABET]).double()
    sums = functional.conv1d(one_hot, weights, biases)  # (kernels, places)
    maxima = sums.relu().max(dim=1).values
    return one_hot, sums, maxima, votes @ maxima + bias


@pytest.mark.parametrize(("challenge", "text"), [(0, "Né 🙂 not"), (2, "a"), (3, "no fun!")])
def test_the_arithmetic_on_screen_is_torchs(lesson, challenge, text):
    parameters = [values.round(decimals=1) for values in random_parameters(challenge)]
    weights, biases, votes, bias = parameters
    one_hot, sums, maxima, score = torch_forward(text, *parameters)
    kernel, width = len(weights) - 1, weights.shape[2]
    state = {"challenge": challenge, "text": text, "kernel": kernel}
    lesson.evaluate("start", state | {"built": [as_json(*parameters)] * 4})

    for place, total in enumerate(sums[kernel].tolist()):
        window = one_hot[:, place : place + width]
        factors = torch.stack([window.sum(0), (window * weights[kernel]).sum(0)], dim=1)
        written = [*factors.flatten().tolist(), biases[kernel].item(), total]
        assert numbers(lesson, "sum") == pytest.approx(written)
        assert numbers(lesson, "relu") == pytest.approx([0, total, max(0, total)])
        lesson.get_by_label("Step forward").press("Enter")
    bars = [float(bar) for bar in lesson.locator(".bh-bars span").all_text_contents()]
    assert bars == pytest.approx(sums.relu().flatten().tolist())
    assert numbers(lesson, "maximum") == pytest.approx(maxima.tolist())
    terms = torch.stack([maxima, votes], dim=1).flatten().tolist()
    assert numbers(lesson, "score") == pytest.approx([*terms, bias.item(), score.item()])
    assert working(lesson, "score").endswith("yes" if score > 0 else "no")


@pytest.mark.parametrize("challenge", [0, 2, 3])
def test_a_step_of_gradient_descent_is_torchs(lesson, challenge):
    examples = [("Not fun", 0), ("so much fun, café!", 1), ("a", 1), ("", 0), ("aaaaaa", 0)]
    parameters = [values.requires_grad_() for values in random_parameters(challenge)]
    given = [as_json(*parameters), examples]
    scores = torch.stack([torch_forward(text, *parameters)[-1] for text, _ in examples])
    labels = torch.tensor([label for _, label in examples]).double()
    loss = functional.binary_cross_entropy_with_logits(scores, labels)
    loss.backward()
    assert all(values.grad.any() for values in parameters)
    with torch.no_grad():
        for values in parameters:
            values -= lesson.evaluate("network.LEARNING_RATE") * values.grad

    assert lesson.evaluate("given => network.loss(...given)", given) == pytest.approx(loss.item())
    stepped = lesson.evaluate("given => network.descend(...given)", given)
    torch.testing.assert_close(stepped, as_json(*parameters))


SOLUTIONS = {
    "Find “not”": ["Slot 3, t", "Lower the bias"],
    "“-ing”": ["Slot 1, i", "Slot 2, n", "Slot 3, g", "Lower the bias", "Lower the bias"],
    "Survive a typo": ["Raise the bias", "subtracts 1", "Slot 2, i", "Slot 1, m"],
    "Two kernels": ["Kernel B", "Slot 1, n", "Slot 2, o", "Slot 3, t"]
    + ["Lower the bias", "Lower the vote"] * 2,
}


@pytest.mark.parametrize("title", SOLUTIONS)
def test_the_hint_solves_a_challenge_and_so_does_learning(lesson, title):
    press(lesson, title)
    for name in SOLUTIONS[title]:
        assert lesson.get_by_role("status").text_content().endswith("of 10 right")
        press(lesson, name)
    expect(lesson.get_by_role("status")).to_have_text("Solved!")
    expect(lesson.get_by_role("button", name=title)).to_have_accessible_name(re.compile("solved"))

    press(lesson, "Let it learn")
    expect(lesson.get_by_role("status")).to_contain_text("of 10 right")
    lesson.evaluate("document.body.hidden = true")  # painting each step would take seconds
    lesson.clock.run_for(20_000)
    lesson.evaluate("document.body.hidden = false")
    expect(lesson.get_by_role("status")).to_have_text("Gradient descent solved it")
    press(lesson, "My weights")
    expect(lesson.get_by_role("status")).to_have_text("Solved!")


def test_the_keyboard_is_enough_and_the_state_restores_the_picture(lesson):
    lesson.get_by_label("Raise the bias").focus()
    for key in ["Tab", "ArrowDown", "ArrowDown", "s", "-", "0", "ArrowRight", "+", "Enter", "-"]:
        lesson.keyboard.press(key)
    expect(lesson.get_by_label("Slot 3, t: 1")).to_be_focused()
    for key in ["Shift+Tab", "Shift+Tab", "Space"]:
        lesson.keyboard.press(key)
    expect(lesson.get_by_role("status")).to_have_text("Solved!")

    lesson.get_by_role("button", name="Play").press("Enter")
    lesson.clock.run_for(1500)
    lesson.keyboard.press("Enter")
    lesson.clock.run_for(1500)
    state, picture = lesson.evaluate("state"), lesson.locator("main").inner_text()
    assert state["step"] == 2
    assert state["built"][0]["kernels"][0]["weights"] == [{"n": 1}, {"o": 1}, {"t": 1}]
    lesson.evaluate("start", state)
    assert lesson.locator("main").inner_text() == picture


def test_a_damaged_state_gets_defaults(lesson):
    picture = lesson.locator("main").inner_text()
    for state in (None, "x", [], {"challenge": -1, "text": 3, "step": "a", "kernel": 9}):
        lesson.evaluate("start", state)
        assert lesson.locator("main").inner_text() == picture
    lesson.evaluate("start", {"built": [{"kernels": [{"bias": 1e300, "weights": "x"}]}]})
    assert numbers(lesson, "maximum") == [9]


def test_text_stays_text_and_composing_is_not_interrupted(lesson):
    box, typed = lesson.get_by_label("Your text", exact=True), '"><img src=x> &amp;'
    box.fill(typed)
    press(lesson, "Play")  # so the lesson is drawn again and again meanwhile
    box.press("End")
    keyboard = lesson.context.new_cdp_session(lesson)
    for draft in ("n", "ni", "にほ"):
        ends = {"selectionStart": len(draft), "selectionEnd": len(draft)}
        keyboard.send("Input.imeSetComposition", {"text": draft, **ends})
        lesson.clock.run_for(800)
    keyboard.send("Input.insertText", {"text": "日本"})
    assert box.input_value() == lesson.locator(".bh-letters").text_content() == typed + "日本"
    assert lesson.locator("img").count() == 0
