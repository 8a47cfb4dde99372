"""The models that come with the app, on texts of the kind that a class types first."""

import json

import pytest

from charcnn import paths, registry, store
from charcnn.data import phrases
from charcnn.data.copies import dedup_key
from charcnn.experiments import BUNDLED

NAMES = [run.name for run in BUNDLED]
EXAMPLES = json.loads((paths.ASSETS / "examples.json").read_text(encoding="utf-8"))["models"]
UNSURE = "any label, but no more than 60% sure"

# The answers that fit each title. A title that is not here is itself the label.
SUGGESTS = {
    "A late winner": {"Sports"},
    "Markets": {"Business"},
    "Diplomacy": {"World"},
    "Space": {"Sci/Tech"},
    "Two topics": {"Sports", "Business", "Sci/Tech"},
    "Typos": {"Sports"},
    "None of its classes": UNSURE,
    "Another script": {None},
    "Fooled by a keyword": {"Sports"},
    "Fooled by a source": {"Sci/Tech"},
    "Fooled by (AP)": {"World"},
    "Sport, then small talk": {"Sports"},
    "Words in any order": {"Sports"},
    "No word that it knows": {None},
    "Profits, all misspelt": {"Business"},
    "A misspelt name": {"Sci/Tech"},
    "Praise": {"positive"},
    "A complaint": {"negative"},
    "Negation": {"negative"},
    "A turn": {"positive"},
    "Stretched": {"positive"},
    "Fooled by sarcasm": {"positive"},
    "Two at once": {"English", "French"},
    "Too short to tell": UNSURE,
    "Portuguese, never taught": {"Spanish"},
    "A village": {"Village"},
    "A moth": {"Animal"},
    "An album": {"Album"},
    "A ship": {"MeanOfTransportation"},
    "Book or film?": {"WrittenWork", "Film"},
    "Sport": {"sports"},
    "Shares": {"stocks"},
    "Exams": {"education"},
    "Housing": {"realty"},
    "Games": {"game"},
    "Technology": {"science"},
}
OPINIONS = {
    "everyday": {
        "positive": [
            "I love my new bike",
            "What a lovely day!",
            "Best pizza in town",
            "Thank you so much, that really helped",
            "The staff were friendly and the room was spotless",
        ],
        "negative": [
            "I hate queues",
            "What a waste of money",
            "Worst holiday ever",
            "My phone stopped working after two days",
            "The lecture was boring and far too long",
        ],
        "neutral": ["The shop opens at nine", "Paris is the capital of France", "I wear socks"],
    },
    "negated": {
        "positive": ["The hotel was not bad", "No problems with the delivery"],
        "negative": ["The hotel was not clean", "I can't recommend it", "Our coach isn't nice"],
    },
    "slang": {
        "positive": ["that goal slaps", "the concert was lit"],
        "negative": ["this printer sucks", "his jokes are cringe"],
    },
    "emoji": {
        "positive": ["new shoes 😍", "grandma is coming 🥳", "We got a puppy :)"],
        "negative": ["rain again 😡", "new shoes 👎", "We lost the keys :("],
    },
}
GREETINGS = {
    "English": "Good morning, class!",
    "French": "Bonjour les enfants",
    "German": "Hallo zusammen",
    "Spanish": "Hola a todos",
    "Italian": "Ciao ragazzi",
    "Portuguese": "Olá pessoal",
    "Dutch": "Goedemorgen allemaal",
    "Polish": "Cześć wszystkim",
    "Turkish": "Merhaba arkadaşlar",
    "Russian": "Всем привет",
    "Chinese": "谢谢老师",
}
SENTENCES = {
    "English": "My neighbour waters her tomatoes every evening after work",
    "French": "Nous avons oublié les clés sur la table de la cuisine",
    "German": "Mein Bruder hat gestern seinen Regenschirm im Zug vergessen",
    "Spanish": "Mi abuela siempre prepara una sopa muy rica los domingos",
    "Portuguese": "Não consigo encontrar os meus óculos em lado nenhum",
    "Italian": "Domani mattina andiamo al mercato a comprare il pesce",
    "Dutch": "Wij fietsen elke ochtend samen naar het station",
    "Polish": "Wczoraj wieczorem czytałem ciekawą książkę o ptakach",
    "Turkish": "Yarın sabah arkadaşımla birlikte denize gideceğiz",
    "Finnish": "Huomenna menemme metsään poimimaan mustikoita",
    "Hungarian": "Tegnap este sokáig beszélgettünk a kertben",
    "Swedish": "Jag tycker om att dricka kaffe på balkongen på morgonen",
    "Russian": "Вчера вечером мы долго гуляли по набережной",
    "Greek": "Αύριο το πρωί θα πάμε στη θάλασσα με τα παιδιά",
    "Japanese": "明日は友達と一緒に図書館へ行きます",
}


def bundled(name):
    return store.load_shared(registry.BUNDLED / name)


def test_the_listed_models_are_all_here_and_fit_in_56_megabytes():
    assert (
        {folder.name for folder in registry.BUNDLED.glob("[!.]*/")} == set(NAMES) == set(EXAMPLES)
    )
    files = [*registry.BUNDLED.glob("*/*"), *(paths.ASSETS / "pretrained").iterdir()]
    assert sum(file.stat().st_size for file in files) < 56_000_000


@pytest.mark.parametrize("name", NAMES)
def test_it_opens_gives_credit_and_holds_no_rows(name):
    model = bundled(name)
    about = model.card["data"]
    assert about["credit"].strip() and about["terms"].strip()
    assert "checksum" in model.card
    assert about["catalogue"]  # public data, and no user's file
    assert {file.name for file in model.folder.iterdir()} == {"card.json", "model.safetensors"}


@pytest.mark.parametrize("name", NAMES)
def test_each_example_is_predicted_as_its_title_suggests(name):
    labels, shares = bundled(name).classify(list(EXAMPLES[name].values()))
    wrong = {}
    for title, label, sure in zip(EXAMPLES[name], labels, shares.max(axis=1), strict=True):
        wanted = SUGGESTS.get(title, {title})
        if sure > 0.6 if wanted is UNSURE else label not in wanted:
            wrong[title] = label, sure
    assert not wrong


def test_no_phrase_here_was_generated_for_training():
    trained = {dedup_key(text) for _, text in phrases.opinions() + phrases.greetings()}
    opinions = [text for kind in OPINIONS.values() for texts in kind.values() for text in texts]
    tested = [*opinions, *GREETINGS.values(), *SENTENCES.values()]
    assert not [text for text in tested if dedup_key(text) in trained]


@pytest.mark.parametrize("kind", OPINIONS)
def test_sentiment_gets_plain_phrases_right(kind):
    wanted = {text: label for label, texts in OPINIONS[kind].items() for text in texts}
    assert dict(zip(wanted, bundled("sentiment").predict(list(wanted)), strict=True)) == wanted


@pytest.mark.parametrize("texts", [SENTENCES, GREETINGS], ids=["sentences", "greetings"])
def test_languages_knows_ordinary_text(texts):
    assert bundled("languages").predict(list(texts.values())) == list(texts)


def test_each_greeting_is_listed_for_one_known_language():
    languages, greetings = zip(*phrases.greetings(), strict=True)
    assert set(languages) <= set(bundled("languages").labels)
    assert len(set(greetings)) == len(greetings)


@pytest.mark.parametrize("name", ["languages", "ag-news-small"])
def test_digits_get_no_label(name):
    assert bundled(name).classify(["1234567"])[0] == [None]


def test_the_small_convnet_is_sure_of_news_and_not_of_chat():
    news = ["Messi scored two goals last night", "The stock market crashed today"]
    chat = ["I had toast for breakfast", "My cat is asleep", "lol I have no idea what you mean"]
    labels, probabilities = bundled("ag-news-small").classify(news + chat)
    assert labels[:2] == ["Sports", "Business"]
    assert probabilities[:2].max(axis=1).min() > 0.8 and probabilities[2:].max() < 0.6
