"""Word classes. Verbs are listed in their base form, and nouns in the singular."""


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


def meanings(**groups: str) -> dict[str, str]:
    """Map each word of a group to the group's name."""
    return {word: name for name, words in groups.items() for word in words.split()}


COLOURS = tuple(
    "black white grey red orange yellow green blue purple pink brown".split()  # noqa: SIM905
)
COLOUR_OF = {colour: colour for colour in COLOURS} | meanings(
    grey="gray silver greyish grayish",
    red="crimson scarlet maroon burgundy reddish",
    yellow="gold golden blond blonde yellowish",
    green="olive greenish",
    blue="navy turquoise teal cyan azure bluish",
    purple="violet lilac mauve",
    pink="magenta pinkish",
    brown="tan beige chestnut khaki brownish",
    white="cream ivory whitish",
)
SHADES = vocabulary("light dark pale bright deep")

# Closed classes

POSSESSIVES = vocabulary("its his her their my your our")
EVERY = vocabulary("all every each several many some few multiple various these those")
DETERMINERS = POSSESSIVES | EVERY | vocabulary("the a an this that another any both no either")
PRONOUNS = vocabulary("it he she they him them us me you we i itself himself herself themselves")
RELATIVES = vocabulary("that which who whom whichever whoever")
AUXILIARIES = vocabulary("is are was were am be been being do does did can could will would 's")
NEGATIONS = vocabulary("not never without neither nor no-longer instead-of rather-than")
EXCEPTING = vocabulary("except")
JOINERS = vocabulary(", and but or while whilst as yet so when because although though where whose")
LATER = vocabulary("then afterwards afterward subsequently finally eventually before until till")
PREPOSITIONS = vocabulary("""
    in on at of to from by with into onto toward towards through across along past over under
    above below beneath underneath behind beside besides near nearby among amongst amid amidst
    between around round about against inside outside within upon atop off out up down for during
    after beyond alongside opposite via throughout like than in-front-of ahead-of next-to
    on-top-of out-of away-from close-to closer-to closest-to farthest-from along-with
""")

NUMBERS = {
    word: n
    for n, word in enumerate(
        "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "  # noqa: SIM905
        "sixteen seventeen eighteen nineteen twenty".split(),
        start=1,
    )
}
ORDINALS = {
    word: n
    for n, word in enumerate(
        "first second third fourth fifth sixth seventh eighth ninth tenth".split(),  # noqa: SIM905
        start=1,
    )
} | {"runner-up": 2}
GROUP_SIZES = {
    "pair": 2,
    "couple": 2,
    "duo": 2,
    "trio": 3,
    "threesome": 3,
    "quartet": 4,
    "dozen": 12,
}
GROUPS = vocabulary("""
    group herd flock pack school shoal swarm crowd bunch team family fleet line row queue lineup
    procession convoy column formation lot number set pod troop race peloton cluster
    gathering collection entirety gaggle pride litter
""") | set(GROUP_SIZES)
PORTIONS = vocabulary("piece slice part half chunk section bit portion stack pile front back top")
PLACEHOLDERS = vocabulary(
    "one member thing object something anything everything whatever other another item stuff"
)
PEERS = GROUPS | vocabulary("""
    one other another rest companion mate playmate friend neighbour neighbor partner rival leader
    way both
""")
REQUESTS = vocabulary("""
    whichever please okay ok hey um uh
    now can could would will you i we want need like to me us find show
    segment select highlight track follow mask blur mark outline locate pick out get give look for
    where there here is are 's see , on
""")
COMMANDS = vocabulary("""
    find segment highlight blur show track hide remove erase pixelate censor anonymise anonymize
    isolate detect label annotate click choose identify cut keep redact extract
""")
REQUESTS |= COMMANDS

# Places and directions

SIDES = meanings(
    left="left leftmost leftest",
    right="right rightmost",
    top="top upper topmost uppermost highest higher",
    bottom="bottom lower lowest bottommost",
    middle="middle center centre central",
    near="foreground nearest nearer closest closer",
    far="background distance afar distant farthest furthest farther further faraway",
)
LINE_ENDS = meanings(
    front="front lead leading head forefront foremost frontmost ahead initial leader",
    back="back rear last final end tail trailing rearmost hindmost backmost",
)
PLACE_WORDS = vocabulary("side part half corner edge area position spot place direction end hand")
PICTURE = vocabulary("frame picture screen image view scene shot video sight clip footage camera")
VIEWER = vocabulary("camera viewer us me lens screen foreground front")
HEADING_WORDS = meanings(
    left="leftward leftwards",
    right="rightward rightwards",
    up="upward upwards skyward",
    down="downward downwards",
    toward="oncoming incoming",
)
SIZES = meanings(
    big="big large huge giant enormous massive",
    tall="tall",
    short="short",
    middle="medium",
    small="small little tiny",
)
SPEEDS = meanings(
    fast="fast quick quickly rapid rapidly swift swiftly speedy speedily briskly hurriedly high",
    slow="slow slowly sluggish sluggishly leisurely low",
)
STILL = vocabulary(
    "stationary motionless unmoving immobile static unmoved idle parked stopped nonmoving frozen"
)
ABOARD = ("on it", "in it", "on board")
SPOTS = vocabulary("place position spot location")
MOTION_NOUNS = vocabulary("motion movement move transit displacement")
REST_NOUNS = vocabulary("rest standstill halt stop")
MOMENTS = meanings(start="beginning start outset initially", end="end")
FILLERS = vocabulary("""
    just only also even very quite really currently already always again too most more far much all
    together initially later soon first still there here ever almost completely perfectly whole
    entire particular lone single sole actually variously straight steadily
    constantly continuously consistently simply quietly
""")

# Verbs

PLAIN_TRAVEL = vocabulary("move go travel head proceed progress advance shift drift come")
TRAVEL = PLAIN_TRAVEL | vocabulary("""
    walk run jog sprint dash dart race rush hurry speed zoom stroll wander roam amble stride march
    step hike trek trot gallop canter lumber plod waddle wade strut creep crawl slither sneak
    scurry scamper hop jump leap bound bounce climb swim paddle row sail cruise float glide fly
    soar swoop dive drive ride cycle pedal bike skate ski surf slide roll taxi steer cross pass
    circle flee escape chase follow pursue trail lead approach retreat recede depart leave exit
    enter return rise ascend descend fall sink drop reverse veer swerve relocate charge trudge
    bolt traverse scuttle scamper lope skip toddle meander zip whizz barrel scoot migrate
    budge backtrack voyage steam motor trundle wend inch edge tread traipse parade stomp
    saunter pace prowl shuffle tumble coast chug navigate maneuver accelerate overtake arrive
""")
# Whoever does these to a thing goes where it goes.
ESCORTING = TRAVEL | vocabulary("push pull carry drag tow wheel guide hold haul propel")
ESCORTING -= vocabulary("move shift roll slide drop bounce pass")  # these send it on alone
ESCORTING -= vocabulary("approach enter leave exit circle flee escape")
# Having these done to it moves a thing.
PROPELLING = ESCORTING - {"hold"} | vocabulary("move shift roll slide throw kick toss blow")
RESTING = vocabulary(
    "stand sit lie rest sleep wait pause linger perch crouch squat kneel recline idle hover"
)
STAYING = vocabulary("stay remain keep hold")
STOPPING = vocabulary("stop halt brake cease freeze quit")
STARTING = vocabulary("start begin resume")
CONTINUING = vocabulary("keep continue proceed")
INTENDING = vocabulary("try attempt want prepare refuse fail pretend plan wait")
TURNING = vocabulary("turn veer swerve curve swing circle wheel")
ENTERING = vocabulary("enter appear emerge arrive reappear join")
LEAVING = vocabulary("leave exit depart disappear vanish")
FOLLOWING = vocabulary("follow chase pursue trail tail lag")
OVERTAKING = vocabulary("overtake pass outrun outpace surpass")
BEING_PLACED = vocabulary("position locate situate place rank see show find be")
WEARING = vocabulary("wear dress clothe sport have")
HOLDING = vocabulary("hold carry")
FACING = vocabulary("face look point stare gaze glance watch lean tilt")
PARKING = vocabulary("parked moored anchored docked")
PLACING = BEING_PLACED | RESTING | STAYING | vocabulary("park moor anchor dock fix root station")
NOT_TRAVEL = (
    PLACING | FACING | vocabulary("wave swing sway nod bend reach aim gesture bark eat graze")
)
VERTICAL = meanings(up="rise ascend", down="descend fall sink drop")
JUMPING = vocabulary("jump leap hop spring bounce bound pounce")
RIDING = vocabulary("ride pedal drive mount straddle")
HURRYING = vocabulary("run sprint dash dart race rush hurry speed zoom gallop")
ABSTRACT = (
    vocabulary("""
    direction course way time moment while play playtime fight battle brawl scuffle tussle duel
    contest race event show act state pose search flight journey process midst fun effort size
    attack rest walk run step meal turn speed pace bit inch view sight
""")
    | SPOTS
)
VERBS = TRAVEL | ESCORTING | RESTING | STAYING | STOPPING | STARTING | CONTINUING | TURNING
VERBS |= ENTERING | LEAVING | FOLLOWING | OVERTAKING | WEARING | FACING
VERBS |= vocabulary("get take make change eat double slow")
