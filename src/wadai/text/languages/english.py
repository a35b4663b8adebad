"""English plurals and inflections, to the plain word.

Only -s, -ed and -ing are undone, and a lost e is put back, so that the result is a word. A stemmer
would also merge "universe" with "university", and "organ" with "organise".
"""

import polars as pl

_IRREGULAR = """
    children:child men:man women:woman feet:foot teeth:tooth mice:mouse wives:wife knives:knife
    thieves:thief wolves:wolf shelves:shelf halves:half crises:crisis analyses:analysis
    diagnoses:diagnosis buses:bus gases:gas lenses:lens biases:bias quizzes:quiz
    began:begin begun:begin bought:buy broke:break broken:break brought:bring built:build came:come
    caught:catch chose:choose chosen:choose drove:drive driven:drive fallen:fall fell:fall fled:flee
    flew:fly flown:fly fought:fight gave:give given:give grew:grow grown:grow heard:hear held:hold
    kept:keep knew:know known:know lost:lose met:meet paid:pay ran:run risen:rise sank:sink seen:see
    sent:send shook:shake shaken:shake shown:show sold:sell spent:spend spoke:speak spoken:speak
    stole:steal stolen:steal stood:stand struck:strike sunk:sink taken:take taught:teach threw:throw
    thrown:throw told:tell took:take won:win wore:wear worn:wear written:write wrote:write
    agreed:agree disagreed:disagree freed:free guaranteed:guarantee dying:die lying:lie tying:tie
    added:add adding:add used:use using:use aged:age aging:age sued:sue suing:sue owed:owe
    focused:focus focusing:focus biased:bias misled:mislead
"""
# These only look inflected, or mean something else than the word that they come from.
_PLAIN = """
    aids always arms atlas besides bias canvas chaos christmas diabetes economics ethics goods lens
    mars means measles mumps news olympics overseas perhaps physics politics sars series sometimes
    species thanks mers windows
    alps andes angeles arkansas athens bahamas barbados brussels carlos charles dallas douglas hamas
    honduras james jones kansas lagos laos lucas maldives marcos moses naples netherlands nicholas
    orleans philippines reuters texas thomas vegas wales
    hundred hatred kindred naked sacred wicked ahmed alfred jared mohamed mohammed united embed
    beijing boeing building ceiling clothing darling evening lightning morning pudding
    sibling spring string sterling thanksgiving viking wedding wyoming housing hearing marketing
"""
_IE = "(?:^.|mov|cook|calor|zomb|self|rook|brown|hipp|prair|auss|goal|hood|smooth|vegg|newb|^ind)"
_VOWEL, _CONSONANT = "[aeiouy]", "(?:[^aeiou]|qu)"
# The first pattern that fits gives the letters to take off, and those to put on.
_PLURALS = [
    ("(?:[siu]s|^.{0,3})$", 0, ""),
    (f"{_IE}ies$", 1, ""),
    ("ies$", 3, "y"),
    ("(?:(?:^|head|heart)ache|cache|niche|avalanche|^shoe|^toe|^foe|canoe)s$", 1, ""),
    ("(?:^|ab|acc|am|conf|def|exc|^f|inf|mis|^m|ref|re)uses$", 1, ""),
    ("(?:ss|x|zz|ch|sh|[^aeiou]us|o)es$", 2, ""),
    ("s$", 1, ""),
]
# After -ed or -ing, these endings have lost an e.
_SILENT_E = "|".join(
    [
        "[cuv]|[^z]z|[^s]s|[bcdfgkptz]l|[^gn]g|(?:chan|ran|len|[cf]rin|[ou]un|lun|ven)g|^ey|^dy",
        f"^[^aeiou]*(?:qu)?{_VOWEL}[^aeiouwxy]",  # vote, hope
        f"{_CONSONANT}(?:at|ut|ar|ir|ur|[aiou]d|ed|in|um|am|[aiou]k|ib|ap|il|ul|ol|om|ot|yp)",
        "[iu]at|creat|(?:mpl|mp|del)et|(?:inv|un|exc|ign|rec|ite|writ)it|writ|^[tw]ast|^past",
        "(?:ign|expl|rest|impl|depl|ad|sc)or|(?:conv|interv)en|(?:interf|adh|persev)er|postpon|phon",
        "breath|bath|inhal|^ach|guid",
    ]
)
_VERBS = [
    ("(?:eed|^[^aeiouy]*(?:ed|ing)|^.?[^i]ed|^.ing)$", 0, ""),
    ("^.ied$", 1, ""),
    ("ied$", 3, "y"),
]
_STEMS = [
    (
        "(?:bb|dd|gg|kk|mm|nn|pp|rr|tt|(?:trav|canc|lab|fu|mod|reb|[mx]p|pr.p)ell|(?:ntr|patr)oll)$",
        1,
        "",
    ),
    ("(?:pilot|ballot|pivot|bottom|blossom|combat|debut|program|murmur|^ski)$", 0, ""),
    (f"(?:{_SILENT_E})$", 0, "e"),
]


def plain_words(words: pl.Series) -> pl.Series:
    """Return each word without its inflection. Words of other scripts stay as they are."""
    pairs = dict(pair.split(":") for pair in _IRREGULAR.split())
    fixed = {word: word for word in _PLAIN.split()} | pairs
    places = (words.str.contains("^[a-z]+(?:s|ed|ing)$") | words.is_in(list(pairs))).arg_true()
    if places.is_empty():
        return words
    word = pl.col("word")

    def unless_fixed(changed: pl.Expr) -> pl.Expr:
        return word.replace_strict(fixed, default=changed).alias("word")

    is_verb = word.str.contains("(?:ed|ing)$") & ~word.str.contains(_VERBS[0][0])
    stem = _rewrite(word.str.replace("(?:ed|ing)$", ""), _STEMS)
    verb = (
        pl.when(is_verb & ~word.str.ends_with("ied")).then(stem).otherwise(_rewrite(word, _VERBS))
    )
    table = words.gather(places).to_frame("word").lazy()
    # "Shootings" loses both its endings, to meet "shooting".
    plain = table.select(unless_fixed(_rewrite(word, _PLURALS))).select(unless_fixed(verb))
    return words.clone().scatter(places, plain.collect().to_series())


def _rewrite(word: pl.Expr, rules: list[tuple[str, int, str]]) -> pl.Expr:
    changed = (
        pl.when(word.str.contains(pattern)).then((word.str.head(-off) if off else word) + on)
        for pattern, off, on in rules
    )
    return pl.coalesce(*changed, word)
