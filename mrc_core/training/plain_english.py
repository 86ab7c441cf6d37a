"""The patterns and words from which plain English passages are made."""

from mrc_core.training.plain import Grammar, Kind, listed

_ACTION = Kind(
    statements=(
        "{who} {did} {thing}.",
        "{who} {did} {thing} in {place}.",
        "{who} {did} {thing} {time}.",
        "{time}, {who} {did} {thing} in {place}.",
        "{who} {did} {thing} because {reason}.",
        "{who} {did} {thing} for {whom} {time}.",
        "while {whom} waited, {who} {did} {thing}.",
        "then {who} {did} {thing} and left.",
    ),
    questions={
        "who": ("who {did} {thing}?", "who {did}?", "who {did} it?", "who {did} something?"),
        "thing": ("what did {who} {do}?", "{who} {did} what?"),
        "place": ("where did {who} {do} {thing}?", "where did {who} {do} it?"),
        "time": ("when did {who} {do} {thing}?", "when did {who} {do} it?"),
        "reason": ("why did {who} {do} {thing}?", "why did {who} {do} it?"),
    },
)
_MEETING = Kind(
    statements=("{who} {met} {whom}.", "{who} {met} {whom} {time}.", "{whom} was {met} by {who}."),
    questions={
        "who": ("who {met} {whom}?", "who was {whom} {met} by?"),
        "whom": ("who was {met}?", "{who} {met} whom?", "who was {met} by {who}?"),
    },
)
_EVENT = Kind(
    statements=(
        "{who} {slept}.",
        "{who} {slept} in {place}.",
        "{who} {slept} {time}.",
        "{who} {slept}, but {whom} did not.",
        "{whom} said that {who} {slept}.",
    ),
    questions={"who": ("who {slept}?",)},
)
_PERSON = Kind(
    statements=(
        "{who} lives in {place}.",
        "{who} is {age} years old.",
        "{who} works as {job}.",
        "{who} is {age} and lives in {place}.",
        "{who}, {age}, is {job} in {place}.",
        "{who} is {job} and has {number} {things}.",
        "{who} has {number} {things}.",
    ),
    questions={
        "who": ("who lives in {place}?", "who is {job}?", "who has {things}?", "who is {age}?"),
        "place": ("where does {who} live?", "where is {who}?"),
        "age": ("how old is {who}?", "what is {who}'s age?"),
        "job": ("what does {who} do?", "what is {who}'s job?"),
        "number": ("how many {things} does {who} have?", "how many {things}?"),
    },
)
_OBJECT = Kind(
    statements=(
        "the {item} is {colour}.",
        "the {item} is in {place}.",
        "the {colour} {item} costs {price}.",
        "{who} paid {price} for a {colour} {item}.",
        "i got my {item} in {place} for {price}.",
        "my {item} is {colour} and i keep it in {place}.",
    ),
    questions={
        "colour": ("what colour is the {item}?", "what color is the {item}?"),
        "place": ("where is the {item}?", "where's the {item}?"),
        "price": ("how much is the {item}?", "what did the {item} cost?"),
        "item": ("what is {colour}?", "what costs {price}?"),
    },
)

_ITEMS = listed("""
    bike, boat, book, box, cake, camera, car, chair, clock, coat, cup, desk, door, drum, fence,
    hat, jacket, kettle, key, kite, ladder, lamp, laptop, letter, map, mirror, phone, photo,
    piano, plate, radio, ring, rope, rug, shirt, sofa, suitcase, table, tent, ticket, towel, van,
    vase, wallet
""")
_SUBJECTS = listed("""
    Al, Ada, Amir, Ann, Ben, Cy, Carlos, Dee, Dmitri, Ed, Eva, Fay, Gus, Hana, Ian, Jo, Jin, Kai,
    Kim, Li, Lou, Max, Mei, Nia, Ned, Oz, Pat, Priya, Raj, Rosa, Sam, Sue, Ty, Tom, Uma, Vi, Wei,
    Yu, Zoe, Mr Hill, Dr Shah, Mrs Park, my sister, my dad, our neighbour, the boy, the girl,
    the old man
""")
_OTHERS = listed("""
    Abe, Bea, Cal, Di, Eli, Flo, Gil, Hal, Ivy, Jay, Kit, Lea, Mo, Nan, Omar, Pia, Quinn, Ray,
    Sal, Tia, Val, Wes, Xin, Yara, Zed, Ms Lund, my brother, my mum, the coach, the baby,
    the guard
""")
_NUMBERS = listed("two, three, four, five, six, seven, nine, ten, twelve, 2, 3, 5, 8, 14, 30, 100")

ENGLISH = Grammar(
    kinds=(_ACTION, _ACTION, _ACTION, _MEETING, _EVENT, _PERSON, _OBJECT),
    words={
        "who": _SUBJECTS,
        "whom": _OTHERS,
        "do/did": listed("""
            borrow/borrowed, break/broke, bring/brought, build/built, burn/burned, buy/bought,
            carry/carried, catch/caught, choose/chose, clean/cleaned, close/closed, cut/cut,
            draw/drew, drop/dropped, eat/ate, find/found, fix/fixed, forget/forgot, hide/hid,
            hit/hit, hold/held, keep/kept, kick/kicked, lock/locked, lose/lost, make/made,
            move/moved, open/opened, order/ordered, paint/painted, play/played, pull/pulled,
            push/pushed, read/read, ride/rode, see/saw, sell/sold, send/sent, shake/shook,
            steal/stole, take/took, throw/threw, use/used, wash/washed, win/won, write/wrote
        """),
        "met": listed("""
            blamed, called, chased, followed, greeted, helped, hired, hugged, invited, met, paid,
            phoned, praised, rescued, taught, thanked, visited, warned
        """),
        "slept": listed("""
            arrived, cooked, cried, danced, fell, jumped, knocked, laughed, lied, ran, sang,
            shouted, slept, smiled, sneezed, spoke, stayed, swam, won
        """),
        "item": _ITEMS,
        "thing": [f"{before} {item}" for item in _ITEMS for before in ("the", "a", "an old")],
        "things": listed("cats, dogs, children, sisters, apples, coins, hens, pens, rooms, bags"),
        "place": listed("""
            Cairo, Leeds, Lima, Oslo, Perth, Rome, Seoul, Texas, Kenya, New York, the attic,
            the barn, the garage, the garden, the hall, the kitchen, the library, the park,
            the village
        """),
        "time": listed("""
            yesterday, today, last night, last week, this morning, two days ago, on Monday,
            on Friday, at noon, at 7 pm, at six, in May, in 1998, in 2015, after lunch,
            before dawn
        """),
        "reason": listed("""
            it was late, it was raining, the shop was closing, nobody else would, it was cheap,
            there was no time, the guests were coming, it was a holiday
        """),
        "job": listed("a baker, a chef, a doctor, a driver, a farmer, a nurse, a pilot, a teacher"),
        "age": [str(age) for age in range(5, 90)],
        "number": _NUMBERS,
        "colour": listed("black, blue, brown, green, grey, pink, purple, red, white, yellow"),
        "price": listed("$5, $40, $299, £12, 3 euros, 80 dollars, 15 bucks, ten pounds, 200 yuan"),
    },
    space=" ",
)
