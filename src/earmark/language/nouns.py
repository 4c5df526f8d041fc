"""Everyday knowledge of things: what each is a kind of, and what is worn or is a part."""

from earmark.language.lexicon import GROUPS, PORTIONS, vocabulary

# Each line reads "broader classes, nearest first: nouns". A hyphen stands for a space.
# A class may have a line of its own further down. Names follow COCO's where it has one.
_KINDS = """
woman: lady mother mom mum grandmother wife bride actress waitress businesswoman policewoman
woman: gal grandma granny queen nun ballerina sister aunt
man: guy gentleman father dad grandfather husband groom businessman policeman fisherman king
man: grandpa fireman postman cowboy monk dude fellow bloke brother uncle horseman cameraman
boy: lad schoolboy son
girl: schoolgirl daughter lass
child: boy girl kid toddler baby infant youngster
person: man woman child human adult individual male female teenager teen youth figure someone
person: somebody anyone everyone everybody pedestrian walker hiker backpacker climber runner
person: jogger sprinter swimmer diver surfer windsurfer kitesurfer skier snowboarder skater
person: skateboarder rollerblader cyclist bicyclist biker motorcyclist rider driver pilot
person: passenger jockey sailor rower paddler kayaker dancer breakdancer gymnast acrobat athlete
person: player footballer goalkeeper goalie batter pitcher golfer boxer wrestler fighter referee
person: umpire trainer racer competitor contestant performer actor singer musician drummer
person: guitarist clown spectator onlooker bystander passerby viewer observer visitor tourist
person: traveler traveller commuter shopper customer vendor cashier waiter chef cook worker
person: builder farmer shepherd keeper zookeeper caretaker handler owner employee guard officer
person: police cop soldier firefighter doctor nurse patient teacher student pupil speaker
person: presenter reporter photographer artist mechanic hunter parent friend partner couple
person: catcher hitter conductor instructor servant server bartender barber
person: crowd audience mountaineer trekker rambler skydiver parachutist stranger
dog: puppy pup doggy doggie hound canine pooch husky collie labrador retriever poodle terrier
dog: beagle bulldog pug corgi dalmatian dachshund spaniel greyhound chihuahua german-shepherd
cat: kitten kitty tabby feline tomcat
horse: pony foal stallion mare colt filly racehorse steed equine
cow: bull ox calf cattle bovine heifer bullock
sheep: lamb ram ewe
bear: grizzly panda bruin
pig: piglet hog boar
rabbit: bunny hare
monkey: ape gorilla chimpanzee chimp baboon orangutan macaque lemur primate
deer: stag doe fawn elk moose reindeer
duck: mallard duckling drake
chicken: hen rooster cockerel chick
bird: duck chicken goose gosling swan flamingo pigeon dove gull seagull crow raven sparrow robin
bird: parrot parakeet budgie macaw cockatoo eagle hawk falcon vulture owl penguin pelican heron
bird: stork egret ostrich emu peacock turkey hummingbird magpie woodpecker fowl waterfowl wader
fish: goldfish shark koi carp salmon trout tuna clownfish eel stingray
insect: bee wasp ant butterfly moth beetle fly dragonfly ladybird ladybug bug grasshopper
reptile: lizard gecko iguana chameleon snake turtle tortoise crocodile alligator
animal: dog cat horse cow sheep bear pig rabbit monkey deer bird fish insect reptile elephant
animal: zebra giraffe lion lioness tiger leopard cheetah jaguar panther lynx wolf fox hyena goat
animal: donkey mule camel llama alpaca buffalo bison yak antelope gazelle wildebeest rhino
animal: rhinoceros hippo hippopotamus kangaroo koala sloth squirrel rat hamster guinea-pig otter
animal: beaver badger raccoon hedgehog meerkat seal sea-lion walrus dolphin whale orca octopus
animal: squid jellyfish crab lobster shrimp frog toad spider snail cub pet creature beast mammal
car: automobile auto sedan saloon hatchback coupe convertible suv jeep taxi cab limousine
car: racecar motorcar
car truck: van minivan pickup camper ambulance
bus person: coach
truck: lorry semi tanker fire-engine firetruck
bus: minibus schoolbus double-decker trolleybus
motorcycle: motorbike scooter moped vespa dirt-bike motor-bike
bicycle: bmx pushbike tricycle unicycle tandem mountain-bike cycle
bicycle motorcycle: bike two-wheeler
train: locomotive tram streetcar subway metro railcar
airplane: plane aeroplane aircraft jet airliner glider biplane seaplane
boat: ship vessel yacht sailboat motorboat speedboat ferry canoe kayak dinghy raft tugboat
boat: towboat barge liner steamship catamaran gondola rowboat jet-ski watercraft trawler
vehicle: car truck bus motorcycle bicycle train airplane boat helicopter drone tractor excavator
vehicle: bulldozer forklift trailer carriage wagon cart kart snowmobile sled tank rickshaw
stroller: pram pushchair buggy baby-carriage
surfboard: sailboard paddleboard kiteboard bodyboard
skateboard: longboard
parachute: paraglider
sports-ball: ball football basketball volleyball baseball softball soccerball
tennis-racket: racket racquet
baseball-bat: bat
backpack: rucksack knapsack schoolbag
handbag: purse tote
suitcase: case luggage briefcase
umbrella: parasol
tie: necktie
cup: mug teacup tumbler
wine-glass: goblet
bottle: flask
chair: armchair stool
couch: sofa settee
dining-table: table desk
bed: cot crib bunk mattress
furniture: chair couch dining-table bed bench cabinet shelf wardrobe
potted-plant: houseplant flowerpot flower-pot pot-plant planter
plant: potted-plant tree bush shrub flower cactus palm
tv: television monitor
tv laptop: screen
wine-glass cup: glass
chair couch bench: seat
bowl: dish
bottle: jar
cup bottle: drink beverage soda coke beer
laptop: computer
cell-phone: phone smartphone cellphone iphone
remote: remote-control
refrigerator: fridge freezer
oven: stove cooker
traffic-light: stoplight traffic-signal
fire-hydrant: hydrant
teddy-bear: teddy plushie stuffed-animal
toy: teddy-bear doll kite frisbee
donut: doughnut bagel
sandwich: sub bun burger hamburger
cake: cupcake muffin brownie pie dessert pastry loaf
fruit: apple banana orange pear peach lemon grape strawberry melon watermelon
broccoli: floret
vegetable: veggie carrot broccoli potato tomato cucumber
license-plate: licence-plate number-plate registration-plate numberplate
food: fruit vegetable sandwich cake donut pizza hot-dog bread cookie salad ice-cream meat
handbag backpack suitcase: bag
"""
CLOTHES = vocabulary("""
    shirt t-shirt tshirt tee top blouse sweater jumper sweatshirt hoodie jersey vest jacket coat
    raincoat blazer suit tuxedo uniform costume outfit dress gown skirt robe apron overalls jeans
    pants trousers shorts leggings tights sock shoe boot sneaker sandal heel slipper skate hat cap
    helmet hood beanie turban scarf tie glove belt mask glasses sunglasses goggles headphones
    wetsuit swimsuit bikini clothes clothing attire gear kit necklace bracelet watch collar harness
    saddle backpack rucksack handbag bag purse cape cardigan tracksuit
    coveralls polo parka kimono bandana visor headband pyjamas pajamas
""")
PARTS = vocabulary("""
    head face hair beard moustache mustache ponytail eye ear nose mouth lip tongue tooth neck
    shoulder arm elbow wrist hand finger thumb chest belly back waist hip leg knee ankle foot toe
    body skin fur coat mane tail paw hoof claw horn antler tusk trunk snout wing feather beak bill
    fin flipper shell spot stripe patch marking pattern tattoo wheel tire tyre door window roof
    hood bonnet bumper headlight mirror windshield handlebar pedal seat sail mast hull propeller
    logo number gaze sleeve braid
""")
# Said with no article, these name whoever has them: "blue shirt on the left".
ATTIRE = CLOTHES - vocabulary("backpack rucksack handbag bag purse tie watch saddle collar harness")
ATTIRE |= vocabulary("hair ponytail beard sleeve")
ALWAYS_PLURAL = vocabulary("""
    coveralls pyjamas pajamas
    jeans pants trousers shorts leggings tights overalls glasses sunglasses goggles binoculars
    headphones scissors pliers clothes stairs
""")
SAME_IN_PLURAL = vocabulary("sheep fish goldfish deer moose bison aircraft salmon trout koi")
# Nouns that could be taken for verbs after another noun: "bus stop", "apartment building".
_OTHERS = vocabulary("""
    building ceiling railing painting drawing awning dumpling earring lightning stocking siding
    sign light pot box board stick pole post fence gate goal net rope leash key can bowl plate
    book clock lamp rock stone log leaf bottle flag balloon tent house bridge tower bin basket
    trolley wheelchair robot ski snowboard letter ring rose saw toilet keyboard sink vase pillow
    toothbrush blanket mouse fork knife spoon microwave toaster salad
""")


def _read_kinds() -> dict[str, tuple[str, ...]]:
    broader: dict[str, tuple[str, ...]] = {}
    for line in _KINDS.strip().splitlines():
        classes, nouns = (
            [name.replace("-", " ") for name in half.split()] for half in line.split(":")
        )
        broader |= dict.fromkeys(nouns, tuple(classes))
    return broader


_BROADER = _read_kinds()
_CLASSES = {name for classes in _BROADER.values() for name in classes}


def kinds(noun: str) -> tuple[str, ...]:
    """The broader classes of a singular noun, nearest first: lady gives woman, person.

    A compound is a kind of its head ("sea turtle"). A noun that is not known gives none.
    """
    noun = noun.lower().replace("-", " ")
    found = list(_BROADER.get(noun, ()))
    if not found and noun not in _CLASSES:
        words = noun.split()
        if len(words) > 1 and words[-1] in PORTIONS | GROUPS:  # a pizza slice is pizza
            return (whole := " ".join(words[:-1])), *kinds(whole.rpartition(" ")[2])
        for tail in (" ".join(words[n:]) for n in range(max(1, len(words) - 2), len(words))):
            if tail in _BROADER or tail in _CLASSES:
                found = [tail]
                break
    for kind in found:  # grows as it is read
        found += [wider for wider in _BROADER.get(kind, ()) if wider not in found]
    return tuple(found)


def names() -> set[str]:
    return {*_BROADER, *_CLASSES, *CLOTHES, *PARTS, *_OTHERS}


def is_person(noun: str) -> bool:
    return "person" in (noun, *kinds(noun))


def is_known(noun: str) -> bool:
    return any(noun in nouns for nouns in (_BROADER, _CLASSES, CLOTHES, PARTS, _OTHERS))


def is_mover(noun: str) -> bool:
    """Whether it goes about by itself, so that a verb after it may well be its own."""
    return not {noun, *kinds(noun)}.isdisjoint({"person", "animal", "vehicle"})
