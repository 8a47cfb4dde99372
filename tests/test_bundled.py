"""The models that come with the app, on texts of the kind that a class types first."""

import json

import pytest

from charcnn import paths, registry, store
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
EVERYDAY = {
    "positive": [
        "I love it",
        "This is great",
        "What a lovely day!",
        "Best pizza in town",
        "Thank you so much, that really helped",
        "The staff were friendly and the room was spotless",
    ],
    "negative": [
        "I hate it",
        "This is terrible",
        "What a waste of money",
        "Worst holiday ever",
        "My phone stopped working after two days",
        "The lecture was boring and far too long",
    ],
}
# The training templates have neither a hotel nor "can't".
NEGATED = {
    "positive": ["not bad", "It wasn't terrible", "The hotel was not bad"],
    "negative": ["not good", "I don't like it", "The hotel was not clean", "I can't recommend it"],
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


def test_the_listed_models_are_all_here_and_fit_in_45_megabytes():
    assert (
        {folder.name for folder in registry.BUNDLED.glob("[!.]*/")} == set(NAMES) == set(EXAMPLES)
    )
    assert sum(file.stat().st_size for file in registry.BUNDLED.glob("*/*")) < 45_000_000


@pytest.mark.parametrize("name", NAMES)
def test_it_opens_gives_credit_and_holds_no_rows(name):
    model = bundled(name)
    about = model.card["data"]
    assert about["credit"].strip() and about["terms"].strip()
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


@pytest.mark.parametrize("phrases", [EVERYDAY, NEGATED], ids=["everyday", "negated"])
def test_sentiment_gets_plain_phrases_right(phrases):
    wanted = {text: label for label, texts in phrases.items() for text in texts}
    assert dict(zip(wanted, bundled("sentiment").predict(list(wanted)), strict=True)) == wanted


def test_sentiment_gets_a_negated_noun_right():
    assert bundled("sentiment").predict(["No problems at all"]) == ["positive"]


def test_languages_knows_ordinary_sentences():
    assert bundled("languages").predict(list(SENTENCES.values())) == list(SENTENCES)
