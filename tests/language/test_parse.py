import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark.core.query import Detail, Link, Thing
from earmark.errors import InputError
from earmark.language import COLOURS, describe, kinds, lexicon, parse
from earmark.language.parser import MOST_CHARACTERS


def firm(sentence):
    told = describe(parse(sentence))
    parts = f"{told.get('motion', '')}; {told.get('among look-alikes', '')}".split("; ")
    return [part for part in parts if part and "preferred" not in part]


@pytest.mark.parametrize(
    ("sentence", "thing"),
    [
        ("the man pushing a stroller", Thing("man", "man")),
        ("Two red toy cars.", Thing("toy car", "red toy car", ("red",), 2, True)),
        ("the navy and gray bus stops", Thing("bus", "navy and gray bus", ("blue", "grey"))),
        ("the car that is red", Thing("car", "red car", ("red",))),
        ("the stop sign", Thing("stop sign", "stop sign")),
        ("the dog barks", Thing("dog", "dog")),
        ("a pair of geese", Thing("goose", "goose", count=2, plural=True)),
        ("a pair of glasses", Thing("glasses", "glasses")),
        ("one of the people", Thing("person", "person")),
        ("the quicker of the two cars", Thing("car", "car")),
        ("the three-legged dog", Thing("dog", "three legged dog")),
        ("a 1965 coupe", Thing("coupe", "1965 coupe")),
        ("the round trash can", Thing("trash can", "round trash can")),
        ("a gathering of pigeons", Thing("pigeon", "pigeon", plural=True)),
        ("the keeper responsible for the goat", Thing("keeper", "keeper")),
        ("every duck", Thing("duck", "duck", plural=True)),
        ("the sheep are grazing", Thing("sheep", "sheep", plural=True)),
        ("the one moving left", Thing("", "")),
        ("the dog's tail", Thing("tail", "tail")),
        ("Please find the sleeping cat", Thing("cat", "cat")),
        ("Among the goats, the one on the left", Thing("goat", "goat")),
        ("To dogs going write.", Thing("dog", "dog", count=2, plural=True)),
        ("license plates", Thing("license plate", "license plate", plural=True)),
        ("blur the number plates", Thing("number plate", "number plate", plural=True)),
        ("hide all faces", Thing("face", "face", plural=True)),
        ("everyone's face", Thing("face", "face", plural=True)),
        ("2. the bear", Thing("bear", "bear")),
        ("- 2 bears", Thing("bear", "bear", count=2, plural=True)),
        ("the the brown brown bear", Thing("bear", "brown bear", ("brown",))),
        ("the elefant", Thing("elephant", "elephant")),
        ("blk girafe", Thing("giraffe", "black giraffe", ("black",))),
        ("the seahorse", Thing("seahorse", "seahorse")),
        ("the hot dog", Thing("hot dog", "hot dog")),
        ("a slice of pizza", Thing("pizza", "pizza")),
        ("the blonde", Thing("person", "person")),
        ("blue shirt", Thing("person", "person")),
        ("the blue shirt", Thing("shirt", "blue shirt", ("blue",))),
        ("far right, tall boy", Thing("boy", "tall boy")),
        ("3 quokkas", Thing("quokka", "quokka", count=3, plural=True)),
    ],
)
def test_the_subject(sentence, thing):
    assert parse(sentence).subjects == (thing,)


@pytest.mark.parametrize(
    ("sentence", "nouns"),
    [
        ("the horse and its rider", ["horse", "rider"]),
        ("The horse and it's rider.", ["horse", "rider"]),
        ("the camel with its rider", ["camel", "rider"]),
        ("the van and the people in it, going right", ["van", "person"]),
        ("the man in red and the woman in blue", ["man", "woman"]),
        ("both the scooter and the man on it", ["scooter", "man"]),
        ("the bike with two people on it", ["bike", "person"]),
        ("the man walking along with the dog", ["man"]),
        ("the horse with its head down", ["horse"]),
        ("the man with a hat and a dog", ["man"]),
        ("the man between the car and the tree", ["man"]),
    ],
)
def test_joined_subjects(sentence, nouns):
    assert [thing.noun for thing in parse(sentence).subjects] == nouns


def test_details_say_what_is_worn_and_what_is_denied():
    assert parse("a woman in a red coat pushing a pram, without a hat").details == (
        Detail("in", Thing("coat", "red coat", ("red",))),
        Detail("with", Thing("hat", "hat"), negated=True),
    )
    assert parse("the dog beside the man in a hat").details == ()
    for sentence in ("blue shirt", "man blue shirt", "blue shirt man", "the man, blue shirt"):
        assert [d.thing.phrase for d in parse(sentence).details] == ["blue shirt"]
    (denied,) = parse("the car that isn't red").details
    assert (denied.thing.colours, denied.negated) == (("red",), True)


@pytest.mark.parametrize(
    ("sentence", "constraints"),
    [
        ("the fox on the left", ["at the left"]),
        ("the fox trotting left", ["moving left"]),
        ("the fox moving to left just a little", ["moving left"]),
        ("fox left to right", ["moving right"]),
        ("Fox moving two the write.", ["moving right"]),
        ("the left-moving fox", ["moving left"]),
        ("the fox galumphing from the left to the right", ["moving right"]),
        ("the fox that isn't heading left", ["not moving left"]),
        ("the fox next to the car is moving left", ["moving left"]),
        ("the man on a bike going left", ["moving left"]),
        ("the cart being pushed left, then right", ["moves left, then moves right"]),
        ("the fox that slows down and stops", ["stopping"]),
        ("the fox that stays where it is", ["still"]),
        ("the non-moving fox", ["still"]),
        ("the parked bike beside the one in motion", ["still"]),
        ("the horse with its head lowered and hasn't moved", ["still"]),
        ("the fox getting farther away", ["moving away"]),
        ("the fox running at us", ["coming closer"]),
        ("the fox that comes into view", ["entering"]),
        ("the fox that left the frame", ["leaving"]),
        ("the fox that walks off the right edge of the picture", ["leaving at the right"]),
        ("the fox that doubles back", ["turning back"]),
        ("the first fox to reverse direction", ["turning back", "first to turn"]),
        ("the second to last fox", ["2nd from the back of the line"]),
        ("the fox ahead of the others", ["at the front of the line"]),
        ("the fox just behind the leader", ["2nd from the front of the line"]),
        ("the third fox from the right", ["3rd from the right"]),
        ("the fox on the far left at the beginning", ["at the left at the start"]),
        ("fox bottom left", ["at the bottom", "at the left"]),
        ("front fox on the right", ["at the front", "at the right"]),
        ("red hat far rt", ["at the right"]),
        ("the fox that is the biggest", ["biggest"]),
        ("the fox on its way to the left", ["moving left"]),
        ("the fox that goes the fastest", ["fastest"]),
        ("the fox that enters the shot last", ["entering", "last to enter"]),
        ("the car that the other one overtakes", ["overtaken"]),
        ("the car that gets passed", ["overtaken"]),
    ],
)
def test_what_is_stated(sentence, constraints):
    assert firm(sentence) == constraints


@pytest.mark.parametrize(
    "sentence",
    [
        "the dog turning its head left",
        "the man raising his left hand",
        "the left hand",
        "the man who left the room",
        "the bag left on the table",
        "the dog on the left of the tree",
        "the child running to the right of the tree",
        "the dog next to the car moving left",
        "the dog chased by a boy and near a cat that is standing still",
        "the man watching the dog running to the left",
        "the man kicking a ball to the left",
        "the man passing the ball to the left",
        "the man moving his arm to the left",
        "the man looking to the left",
        "the dog running right behind the man",
        "the dog is still on the sofa",
        "the woman walking down the street",
        "the man about to walk left",
        "the car not moving toward the tree",
        "the car turning left",
        "the dog beside the man in a red shirt walking left",
        "the fox that ends up standing still",
        "the car moving left or right",
        "the man who got in the car parked by the road",
        "the man standing still, then turning around",
        "the dog left of the parked car",
        "the bear that passes right behind the man",
        "the dog following the man",
        "the dolphin jumping",
        "the big bear",
    ],
)
def test_what_must_not_become_a_firm_constraint(sentence):
    assert firm(sentence) == []


def test_what_is_not_understood_is_shown():
    assert describe(
        parse("the dog lying down beside a car that is moving left, so the sky darkens")
    ) == {
        "subject": "dog",
        "number": "1",
        "motion": "still (preferred)",
        "relations": "beside a car that is moving left",
        "action": "lying down beside a car",
        "not understood": "the sky, darkens",
    }


@pytest.mark.parametrize(
    ("sentence", "link", "inverse", "landmark"),
    [
        ("the dog left of the parked car", Link.LEFT, False, "the parked car"),
        ("the dog on the right of the white one", Link.RIGHT, False, "the white dog"),
        ("the dog beside the man in a hat", Link.NEAR, False, "the man in a hat"),
        ("the dog beside a car that is moving left", Link.NEAR, False, "the car moving left"),
        ("the dog running toward the door", Link.TOWARD, False, "the door"),
        ("the dog walking away from the man", Link.AWAY, False, "the man"),
        ("the dog following the man", Link.FOLLOWING, False, "the man"),
        ("the man holding a cup", Link.HOLDING, False, "the cup"),
        ("the bag carried by the smallest child", Link.HOLDING, True, "the smallest child"),
        ("the bag that the woman is holding", Link.HOLDING, True, "the woman"),
        ("chair boy is sitting on", Link.ON, True, "the boy"),
        ("the tall man's face", Link.IN, False, "the tall man"),
        ("the boy behind number 7", Link.BEHIND, False, "the boy numbered 7"),
    ],
)
def test_a_relation_holds_a_query_of_its_own(sentence, link, inverse, landmark):
    (relation,) = parse(sentence).relations
    assert (relation.link, relation.inverse) == (link, inverse)
    assert describe(relation.landmark) == describe(parse(landmark))


@pytest.mark.parametrize(
    ("sentence", "wanted", "excepted"),
    [
        ("the dog on the left and the red car", ["the dog on the left", "the red car"], []),
        ("all faces and license plates", ["faces", "license plates"], []),
        ("everyone except the man in red", ["everyone"], ["the man in red"]),
        ("the foxes other than the one moving left", ["the foxes"], ["the fox moving left"]),
        ("the cars but not the bus and the van", ["the cars"], ["the bus", "the van"]),
        ("all faces except the speaker", ["faces"], ["the face of the speaker"]),
    ],
)
def test_and_is_a_union_and_except_a_difference(sentence, wanted, excepted):
    query = parse(sentence)
    for found, expected in ((query.branches, wanted), (query.without, excepted)):
        assert [*map(describe, found)] == [describe(parse(each)) for each in expected]


@pytest.mark.parametrize(
    "sentence",
    ["the player with number 7", "the number seven player", "player #7", "the player numbered 7"],
)
def test_a_number_on_a_thing_is_no_count(sentence):
    query = parse(sentence)
    assert (query.subject, query.marks, query.unread) == (Thing("player", "player"), ("7",), "")


def test_a_motion_said_of_the_last_subject_is_only_preferred_for_the_others():
    motion = describe(parse("the man and the dog going left"))["motion"]
    assert motion == "man: moving left (preferred); dog: moving left"


def test_quoted_words_are_written_on_it():
    assert parse('the sign that says "No Entry"').marks == ("no entry",)


def test_actions_keep_their_order():
    actions = parse("the cat that crouches and then jumps").actions
    assert [(a.verb, a.when) for a in actions] == [("crouching", "start"), ("jumping", "end")]


@pytest.mark.parametrize(
    ("noun", "broader"),
    [
        ("hiker", ("person",)),
        ("lady", ("woman", "person")),
        ("duck", ("bird", "animal")),
        ("bike", ("bicycle", "motorcycle", "vehicle")),
        ("aircraft", ("airplane", "vehicle")),
        ("sea turtle", ("turtle", "reptile", "animal")),
        ("hot dog", ("food",)),
        ("quokka", ()),
    ],
)
def test_kinds(noun, broader):
    assert kinds(noun) == broader


@pytest.mark.parametrize("text", ["", " \n", "...", "x" * (MOST_CHARACTERS + 1)], ids=len)
def test_empty_and_over_long_text_is_refused(text):
    with pytest.raises(InputError):
        parse(text)


GRAMMAR = lexicon.DETERMINERS | lexicon.PREPOSITIONS | lexicon.JOINERS | lexicon.AUXILIARIES
CONTENT = """
    dog dogs car one two 7 first last left right still moving moves stops turning being not then
    that 's red big faster camera frame front side place other others head hat pair leaves to the
""".split()  # noqa: SIM905
SALAD = st.lists(st.sampled_from(sorted(GRAMMAR)) | st.sampled_from(CONTENT), max_size=14)


@settings(max_examples=400)
@given(st.text() | SALAD.map(" ".join))
def test_any_text_gives_a_query_or_an_input_error(text):
    try:
        query = parse(text)
    except InputError:
        assert not any(letter.isascii() and letter.isalnum() for letter in text.replace("'d", ""))
        return
    assert query.text == text
    assert describe(query)["subject"]
    assert all(colour in COLOURS for thing in query.subjects for colour in thing.colours)


def calls_to_parse(text):
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    parse(text)  # fills the dictionary's cache
    sys.setprofile(count)
    try:
        parse(text)
    finally:
        sys.setprofile(None)
    return calls


@given(
    st.lists(st.sampled_from(CONTENT) | st.sampled_from(sorted(GRAMMAR)), min_size=1, max_size=3)
)
def test_work_grows_in_step_with_length(words):
    unit = " " + " ".join(words)
    short, long = ("the dog moving" + unit * times for times in (25, 100))
    assert calls_to_parse(long) < 5 * calls_to_parse(short)


def test_parsing_loads_no_model_library():
    code = "import sys, earmark.language as l; l.parse('a dog'); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("sentence", "noun", "action"),
    [
        ("whoever is pushing the buggy", "person", "pushing"),
        ("the two-wheeler", "bike", ""),
        ("the bear asleep on the ground", "bear", "sleeping"),
    ],
)
def test_roundabout_wording_gives_the_plain_subject(sentence, noun, action):
    query = parse(sentence)
    verbs = " ".join(each.verb for each in query.actions)
    assert (query.subject.noun, query.subject.count, verbs) == (noun, None, action)
