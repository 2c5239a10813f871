"""What a search by words knows of titles: which words say little, and which mean the same."""

from __future__ import annotations

from pcsearch.text.keys import text_to_words

#: Articles and the like. A title need not have them.
SMALL_WORDS = frozenset(
    text_to_words(
        "the a an of in on at by for from and to with le la les un une de du des et en pour "
        "der die das ein eine und von van vom im il lo el los las di da del della het een no op"
    )
)
#: What stands before the number of a work in a catalogue.
CATALOGUES = frozenset(text_to_words("op k bwv hwv rv twv woo d s l b sz wq buxwv anh"))
NUMBER_WORDS = {
    word: str(number)
    for words in (
        "first second third fourth fifth sixth seventh eighth ninth tenth",
        "one two three four five six seven eight nine ten",
        "i ii iii iv v vi vii viii ix x",
    )
    for number, word in enumerate(words.split(), 1)
}
#: Given names, which a file or a catalogue often cuts to an initial.
GIVEN_NAMES = frozenset(
    text_to_words(
        "alexander amadeus anton antonin antonio bela camille carl cesar charles christian clara "
        "claude dmitri domenico edvard edward emanuel erik felix francois franz frederic frideric "
        "friedrich fryderyk gabriel georg george giacomo gioachino giovanni giuseppe gustav hector "
        "henry igor ilyich isaac jean johann johannes john joseph ludwig maurice modest nikolai "
        "peter philipp pyotr richard robert scott sebastian sergei wilhelm william wolfgang"
    )
)

_KINDS = """
arabesque arabeske | aria air | bagatelle | ballade ballad | barcarolle barcarola | cantata kantate
caprice capriccio | chorale choral | concerto konzert | dance danse tanz danza dances danses tanze
etude study studies etudes estudio | fantasy fantasia fantasie fantaisie phantasie
fugue fuga fuge | impromptu | intermezzo | invention | jig gigue | lullaby berceuse wiegenlied
major | march marche marsch marcia | mass missa messe | mazurka | minor
minuet menuet menuett minuetto | movement | music | nocturne notturno | overture ouverture
partita | piano klavier keyboard clavier | piece pieces stuck stucke morceau morceaux | polka
polonaise | prelude praeludium preludio | quartet quartett quatuor | quintet quintett | reel
rhapsody rhapsodie rapsodie rhapsodies | romance romanze | rondo rondeau | scherzo | serenade
sonata sonate | sonatina sonatine | song lied chanson songs lieder | suite | book
symphony sinfonie symphonie sinfonia symphonies | theme tema thema | toccata | trio | tune
variations variation variationen variazioni | waltz valse walzer vals waltzes valses
"""
#: Words that name a kind of piece, and so say less than others, each with its other forms.
KINDS = {
    word: group
    for line in _KINDS.replace("|", "\n").splitlines()
    for group in [tuple(text_to_words(line))]
    for word in group
}
