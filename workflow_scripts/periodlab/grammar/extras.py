"""What the year reads beside the paper's features. None is a topic word or a spelling, and none counts punctuation."""

_WORDS = {
    "contractions": "'s 'll 'm 'd 've 're",
    "pronouns and quantifiers": """
        nothing something anything everything nobody somebody anybody everybody someone anyone everyone none one ones
        other others own same either neither several many few less least enough half whole themselves yourself itself
        ourselves mine yours hers ours theirs thee thou thy ye""",
    "relatives": """
        whatever whoever whenever wherever whence whither wherein whereupon whereas whereby thereby therein hither
        thither hence thence""",
    "prepositions and conjunctions": """
        like till towards toward behind along across near above below beneath beside besides beyond during except
        inside outside onto unto amongst amid amidst whilst lest despite throughout notwithstanding past round unlike
        underneath alongside per concerning according""",
    "place and manner": """
        back away again forth forward ahead aside apart together alone else instead somewhere anywhere everywhere
        nowhere elsewhere somehow anyhow anyway""",
    "time": """
        once twice ever always often sometimes seldom rarely usually generally frequently occasionally constantly
        continually soon sooner already ago later earlier afterwards afterward presently immediately instantly directly
        suddenly finally eventually lately recently formerly meanwhile shortly hitherto ere longer forever""",
    "degree": """
        well quite almost nearly rather pretty far further farther hardly scarcely scarce barely somewhat slightly
        entirely wholly altogether completely totally perfectly fully utterly absolutely thoroughly extremely
        exceedingly greatly highly equally sufficiently partly mostly chiefly merely simply exactly precisely
        especially particularly fairly awfully terribly tolerably infinitely sort kind lot bit""",
    "stance and connection": """
        perhaps maybe indeed really actually certainly surely probably possibly apparently evidently obviously clearly
        naturally truly definitely undoubtedly doubtless necessarily however therefore also likewise moreover
        nevertheless otherwise accordingly consequently""",
    "interjections": "nay oh ah o yes yeah okay alas eh hey uh please",
    "verbs that serve as auxiliaries": """
        hath doth need dare let used going got get gets getting gotten seem seemed seems become became begin began
        started kept keep done doing""",
}
_TAGS = "CC CD DT EX IN JJ JJR JJS MD NN NNS PDT POS PRP PRP$ RB RBR RBS RP TO UH VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB"
_DEPENDENCIES = """
    ROOT acomp agent attr aux case compound csubj dative det dobj expl intj neg nmod npadvmod nsubj nsubjpass nummod
    oprd parataxis pcomp pobj poss preconj predet prep prt quantmod"""
_OPENINGS = "CC CD DT EX IN JJ MD NN NNS PRP PRP$ RB TO UH VB VBD VBG VBN VBP VBZ WP WRB"

WORDS = " ".join(_WORDS.values()).split()
# Printers have set these as one word or as two. Either way they count as the one.
OPEN_COMPOUNDS = [
    *((first, second) for first in ("any", "every", "some") for second in ("thing", "body", "one", "where")),
    ("for", "ever"),
]
# Penn tags and spaCy's dependencies; then the tag of a sentence's first word, and its length in words from each bound.
TAGS, DEPENDENCIES, OPENINGS = _TAGS.split(), _DEPENDENCIES.split(), _OPENINGS.split()
SENTENCE_WORDS = [1, 4, 7, 11, 16, 24, 36, 54, 80]

NAMES = [
    *(f"word:{word}" for word in WORDS),
    *(f"tag:{tag}" for tag in TAGS),
    *(f"dep:{dep}" for dep in DEPENDENCIES),
    *(f"opening:{tag}" for tag in OPENINGS),
    *(f"sentence:{words}" for words in SENTENCE_WORDS),
]
