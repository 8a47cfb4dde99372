"""Model-labelled everyday phrases, for what reviews and news seldom say.

Opinions are made from the templates here. Greetings are listed in greetings.txt.
"""

import random
from collections.abc import Sequence
from importlib.resources import files

Slots = Sequence[Sequence[str]]  # a template: one choice from each slot makes a phrase
NEGATIVE, NEUTRAL, POSITIVE = "negative", "neutral", "positive"
OPPOSITE = {POSITIVE: NEGATIVE, NEGATIVE: POSITIVE}


def _list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


ADJECTIVES = {
    POSITIVE: _list("""
        good, great, nice, fun, lovely, happy, wonderful, excellent, amazing, tasty, delicious,
        helpful, useful, friendly, kind, beautiful, interesting, exciting, pleasant, comfortable,
        clean, funny, enjoyable, perfect, brilliant, fantastic, impressive, easy, fresh, satisfied,
        pleased, glad, reliable, clever, cool, awesome, smart, cute, proud, excited, fair,
        yummy"""),
    NEGATIVE: _list("""
        bad, terrible, awful, boring, sad, horrible, rude, ugly, dirty, broken, useless, annoying,
        disappointing, dull, nasty, poor, stupid, unhappy, angry, upset, painful, slow, difficult,
        disgusting, worried, wrong, mean, unpleasant, confusing, disappointed, miserable, dreadful,
        lousy, stale, bland, scared, tired, bored, lonely, stressed, dumb, gross, unfair, hard"""),
}
SLANG = {
    POSITIVE: _list("""
        is lit, is fire, is dope, is epic, is goated, is the goat, is the best, is legit, is ace,
        is a banger, is a vibe, is a legend, is elite, is bussin, is iconic, is top tier, is a W,
        is the bomb, is on point, is gr8, is rad, is stellar, slaps, rocks, rules, slays, ftw,
        nailed it, killed it, crushed it, made my day, hits different, is a masterpiece"""),
    NEGATIVE: _list("""
        is mid, is trash, is cringe, is lame, is meh, is sus, is rubbish, is garbage, is crap,
        is wack, is the worst, is a joke, is a mess, is a scam, is a rip-off, is an L, is a flop,
        is overrated, is a pain, is a nightmare, is pants, sucks, sux, stinks, blows, smells,
        flopped, ruined my day, gives me the ick, drives me mad, makes me sick, let me down"""),
}
EXCLAMATIONS = {
    POSITIVE: _list("""
        yay, woohoo, hooray, yum, lol, haha, lmao, slay, bravo, congrats, well done, good job, gg,
        thanks, thank you, cheers, love it, luv it, can't wait, can't complain, no worries, 10/10,
        let's go, so hyped, five stars, couldn't be better, never been happier, I won, I passed"""),
    NEGATIVE: _list("""
        ugh, yuck, eww, ew, meh, boo, argh, yikes, smh, fml, wtf, oh no, damn, bummer, no thanks,
        shut up, go away, can't stand it, fed up, epic fail, 0/10, one star, never again, I lost,
        couldn't be worse, I failed, I give up, it doesn't work, no one cares, what a shame"""),
}
EMOJI = {
    POSITIVE: [
        *"😀😃😄😁😆😊🙂☺😍🥰😘🤩🥳😎😋😂🤣🤗😇😻❤♥💕💖💗💙💚💛💜🧡👍👏🙌👌💪🎉🎊✨🔥💯⭐🌟🏆"
    ]
    + _list("❤️, :), :-), :D, ;), <3"),
    NEGATIVE: [*"😞😔😟😕🙁☹😣😖😫😩😢😭😤😠😡🤬😒🙄😑😨😰😱😓😥🤢🤮🥱😾😿💔👎💩🖕👿🤦"]
    + _list("☹️, :(, :-(, :'(, >:(, </3"),
}
VERBS = {
    POSITIVE: _list("love, like, enjoy, recommend, adore, want, trust, liked, loved, enjoyed"),
    NEGATIVE: _list("hate, dislike, regret, resent, dread, hated"),
}
NOUNS = {
    POSITIVE: _list("fun, joy, pleasure, hope, charm, help, flavour, friends, luck"),
    NEGATIVE: _list("problems, complaints, trouble, issues, regrets, worries, pain"),
}
THINGS = _list("""
    it, this, that, this movie, the food, that place, the book, my day, school, the lesson, math,
    my teacher, the exam, this game, the music, my phone, the weather, dinner, my friend, my mum,
    our team, the video, coffee, chocolate, my cat, the dog, work, the weekend, this app, history,
    the party, the show, my room, football, science, the class, homework, Monday, pizza, life""")
KINDS = _list("thing, one, place, plan, choice, person, experience, time")
PEOPLE_ARE = _list("I am, I'm, I feel, he is, she was, they are, we were, you are, you're, it's")
SUBJECTS = ["", *PEOPLE_ARE * 4, *(f"{thing} {be}" for thing in THINGS for be in ("is", "was"))]
PLAINLY = _list(", , , very, really, so, quite, always, super, kinda, pretty")
NEGATED = _list("not, not, not, not, not that, never, not at all")
# Nobody says "not very terrible".
BARELY = _list("not very, not so, not really, not too, not exactly, hardly, far from")
DOERS, DO = _list("I, I, we, they"), _list(", , really, do, would, just")
DO_NOT = _list("don't, dont, do not, didn't, would not, never")
OWNERS = _list(", there was, there were, I have, we had, it has")
PLACES = _list("""
    on the table, in the kitchen, at the station, next door, upstairs, in room 12, on Tuesday,
    at noon, at 3 pm, tomorrow, in the morning, after lunch, in London, outside, in March, here""")
FACTS = _list("""
    blue, red, green, round, square, made of wood, ten years old, an hour long, open, a word,
    an animal, a number, the same, from Spain, a student, called Sam, average, normal,
    on the left""")
DEEDS = _list("""
    went to the shop, took the train, have a bike, had a sandwich, opened the door, read page 5,
    live in a town, walked home, sat down, wrote a list, saw a car, drank some water, met Anna""")
QUESTIONS = _list("where is, when is, what is, who has, how long is, what about, have you seen")
REMARKS = _list("hello, hi, hey, ok, okay, yes, no, maybe, test, one two three, my name is Alex")
STATEMENTS: list[Slots] = [
    [SUBJECTS, ["", "", "", "not"], PLACES + FACTS],
    [[*DOERS, "she", "my sister"], DEEDS, ["", *PLACES]],
    [QUESTIONS, THINGS],
    [THINGS + REMARKS],
]


def opinions(count: int = 16_000) -> list[tuple[str, str]]:
    """(label, phrase) pairs, the same at every call."""
    rng, labels = random.Random(0), dict[str, str]()
    while len(labels) < count:
        label = rng.choices([NEGATIVE, NEUTRAL, POSITIVE], [2, 1, 2])[0]
        slots = rng.choice(STATEMENTS if label == NEUTRAL else _templates(label, rng))
        phrase = " ".join(filter(None, map(rng.choice, slots)))
        if rng.random() < 0.4:
            phrase = phrase.replace("is not", "isn't").replace("was not", "wasn't")
        labels[phrase] = label
    return [(label, phrase) for phrase, label in labels.items()]


def _templates(label: str, rng: random.Random) -> list[Slots]:
    """Ways to say something positive or negative. Negation turns the opposite round."""
    opposite, emoji = OPPOSITE[label], EMOJI[label]
    negation = NEGATED + BARELY if label == NEGATIVE else [*NEGATED, "not so", "not too"]
    return [
        [SUBJECTS, PLAINLY, ADJECTIVES[label]],
        [SUBJECTS, negation, ADJECTIVES[opposite]],
        [SUBJECTS, negation, ADJECTIVES[opposite], ["", "", "", "at all"]],
        [THINGS, ["isn't", "wasn't"], ADJECTIVES[opposite]],
        [THINGS, ["is a", "was a"], ADJECTIVES[label], KINDS],
        [THINGS, ["is not a", "was not a"], ADJECTIVES[opposite], KINDS],
        [DOERS, DO, VERBS[label], THINGS],
        [DOERS, DO_NOT, VERBS[opposite], THINGS],
        [OWNERS, ["lots of"], NOUNS[label]],
        [OWNERS, ["no"], NOUNS[opposite]],
        [THINGS, SLANG[label], ["", "", "", "bro", "ngl", "tbh", "fr"]],
        [EXCLAMATIONS[label], ["", "", *THINGS]],
        [*rng.choice(STATEMENTS), emoji],
        [["", rng.choice(THINGS)], emoji, ["", rng.choice(emoji)]],
    ]


def greetings() -> list[tuple[str, str]]:
    """(language, phrase) pairs. A phrase that neighbours share is listed for the larger one."""
    lines = (files("charcnn.data") / "greetings.txt").read_text(encoding="utf-8").splitlines()
    rows = (line.split(":") for line in lines)
    return [(language, phrase) for language, phrases in rows for phrase in _list(phrases)]
