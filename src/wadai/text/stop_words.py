"""Function words, and the rule that tells German "die" from English "die".

The lists hold grammar and chatter only. Stock lists also hold "fire", "bill" or "state", which is
what news is made of.
"""

import numpy as np
import polars as pl

from wadai.core.arrays import Bools, Ints
from wadai.text.pieces import INNER, LINKS, OPAQUE, Pieces
from wadai.text.tokens import Tokens

_ENGLISH = """
    about above across after again against all almost along already also although always am among
    an and another any anyone anything anyway are around as at be because been before being below
    between both but by can cannot could did do does doing done down during each either else even
    ever every everyone everything few for from get gets getting go goes going gonna got gotta had
    has have having he her here hers herself him himself his how however if in including into is it
    its itself just let like made make makes making many me might more most much must my myself
    neither never no nor not nothing now of off often on once one only onto or other others our
    ours ourselves out over own per quite rather really said same say says shall she should since so
    some someone something still such than that the their theirs them themselves then there
    therefore these they this those though through throughout thus to too toward towards under
    unless until up upon us very wanna was we well were what whatever when where whether which while
    who whom whose why will with within without would yet you your yours yourself
    aint arent cant couldnt didnt doesnt dont im isnt ive shouldnt thats theyre ur wasnt whats wont
    wouldnt youre
"""

# Not evidence of any language.
_CHATTER = """
    amp btw cc etc htt http https lmao lol oh ok okay omg orz pls plz qt rt tbh tho via vía vs xd
    yeah
"""

_JAPANESE = """
    あと あれ いま うち おかげ おれ かな がち くせ ここ こちら こっち こと これ さん せい そう そこ
    そっち それ ため たち だめ ちゃん つもり とき とこ ところ どこ なか なに なん はず ほう ほか
    ほんと ぼく まじ まま みたい みな みなさん みんな もの もん やつ よう わけ わたし いろいろ
    たくさん きょう あたり かた くん ごと さま ひと ふう いや こいつ あいつ そいつ ただ たん かも
    かなり つまり あまり あんま いくら いかが それなり そのもの めちゃくちゃ めちゃめちゃ ほんとう
    ほんま ついで わり ふつう おねがい
    ダメ マジ ホント ヤツ コト モノ オレ ボク ワタシ アレ コレ ソレ ココ ナニ ワケ トコ カナ デス
    マス スル ナイ アリ ナシ
    人 日 方 事 物 者 時 年 月 分 中 上 下 前 後 内 間 他 次 気 感 的 系 用 数 回 件 点 所 際 側 別
    様 話 笑 何 私 僕 俺 奴 今 度 目 形 的 逆 感じ 自分 本当 場合 普通 結構 自体 以上 以下 以外
    部分 一緒 必要 可能 無理 大丈夫 確か 色々 様々 皆様 皆さん 個人的 最初 最後 仕方 間違い お願い
    先 辺 割 氏 一つ 程度 非常 完全
"""

# These scripts cannot be mistaken for English: Russian, Ukrainian, Hindi, Korean, Arabic, Persian.
_OTHER_SCRIPTS = """
    без более будет будут бы был была были было быть вам вас ведь весь во вот все всего всех всё вы
    где да даже для до его ее её ей если есть еще ещё же за здесь из или им их как какой когда
    который которая которые кто ли меня мне может можно мой мы на над надо нам нас наш не него нее
    нет ни них но ну об он она они оно от очень по под после потому при про раз сам свой себе себя
    сейчас со так также такой там тебе тебя тем то того тоже только том тот тут ты уже чем через
    что чтобы эта эти это этого этой этом этот
    але був була було від він вона вони вже ви де ми має про та ти це цей що щоб як які який ще чи
    अपना अपनी अपने अब आप इन इस इसके उन उनके उस उसके एक और कर करता करते करना करने कहा का कि किया किसी
    की कुछ के को कोई क्या गई गए गया जब जा जो तक तो था थी थे दिया नहीं ने पर फिर बहुत बाद भी मे में मेरे मैं
    यह या ये रहा रही रहे लिए लेकिन वह वाले वे वो सब साथ से हम ही हुआ हुई हुए हूँ हूं है हैं हो होगा होता होने
    같은 것 것은 것을 것이 그 그것 그냥 그래서 그런 그런데 그리고 근데 나 나는 난 내 내가 너 너무 다
    대한 더 등 때 때문에 또 또는 많이 못 뭐 및 수 아 안 않는 없는 왜 우리 위한 위해 이 이것 이런
    이번 이제 있는 있다 있습니다 잘 저 정말 제 제가 좀 지금 진짜 하고 하는 하지만 한 한다 할 합니다
    했다
    أن أنا أو أي إذا إلى إن الا التي الذي الى ان انا او بعد بين ثم حتى على عن عند غير في فيه قبل قد
    كان كانت كل كما لا لكن لم لن له ما مع من منذ نحن هذا هذه هل هم هو هي ولا يا ذلك
    آن از است اما این با باید بر برای به بود تا خود در را شد شده که می ها های هر یک
"""

# A word before the bar shows that a post is in the language. A word after it is also English, a
# name or an abbreviation, and is dropped only where the others have shown the language.
_LATIN_SCRIPT = {
    "Spanish": """
        ahora algo algunos allí ante antes aquí aqui así aunque cada como cómo con contra cual
        cuando de del desde después donde dónde durante el él ella ellas ellos en entre es esa esas
        ese eso esos esta está estaba estamos están estar estas este esto estos estoy fue fueron ha
        haber había hace hacer hacia han hasta hemos la las le les lo los más mas menos mis mucho
        muchos muy nada ni nos nosotros nuestra nuestras nuestro nuestros otra otras otro otros pa
        para pero por porque puede pueden pues que qué quien quién se según ser será si sí sido
        sobre somos su sus también tan te tener tengo tiene tienen toda todas todo todos tras tu tus
        una unas uno unos usted vez ya yo | al era hay mi sea sin solo son soy un va van
    """,
    "Portuguese": """
        agora aí ainda antes ao aos apenas após aquela aquele aqui assim até cada com como contra da
        das de dela dele depois dessa desse deve ela elas ele eles em entre essa essas esse esses
        esta está estão estava este estou foi foram há isso isto já lá mais mas mesmo meu minha
        muita muito muitos na nada não nao nas nem nos nós nossa nosso num numa onde ou outra outro
        para pela pelas pelo pelos pode por porque pq pra quando que quem se seja sem sendo ser será
        seu seus só sobre sua suas tá também tão te tem têm ter tinha toda todas todo todos tudo uma
        vai vc você vocês | dos era eu os pro são um
    """,
    "Italian": """
        abbiamo agli al alla alle allo anche ancora avere c'è che chi ci coi con contro cosa così
        cui da dagli dai dal dalla dalle degli dei del dell della delle dello di dopo essere fa fra
        già gli ha hanno ho il io la le lei lo loro lui ma mai mia mio molto ne negli nei nel nella
        nelle noi non nostra nostro ogni ora perché perchè però più poi può qua quando quanto quella
        quelli quello questa queste questi questo qui se sei sempre senza si sia siamo sono sta su
        sua sugli sui sul sulla sulle suo ti tra tu tutta tutte tutti tutto una uno vi voi
        | ad ai come dove ed era fare mi solo un
    """,
    "French": """
        ainsi alors après au aussi autre aux avait avant avec avez avoir avons ça ce cela ces cet
        cette chez comme contre dans de depuis des déjà donc dont du elle elles en encore entre es
        est et était été être fait faire il ils je la le les leur leurs lors lui mais même mes moi
        ne ni nos notre nous ont ou où parce pas peut pourquoi quand que quel quelle qui sa sans se
        selon ses si sommes sont sous suis sur ta te tes toi tous tout toute toutes très tu une vers
        vos votre vous | ai car ma mon par plus pour son ton un va
    """,
    "German": """
        aber alle allen alles auch auf aus bei beim bis dann das dass dein denn der des dich diese
        diesem diesen dieser dieses dir doch du durch ein eine einem einen einer eines er es etwas
        euch für gegen gibt habe haben hatte hier ich ihm ihn ihr ihre ihren immer ist ja jetzt kann
        kein keine können mal mehr mein meine mich mir muss nach nicht nichts noch nur ob oder ohne
        schon sehr sein seine seit sich sie sind soll über und uns unsere unter viel vom von vor
        waren weil wenn wer werden wie wieder wir wird wo wurde wurden zu zum zur
        | ab als bin da dem den die hat ins man mit nun um war
    """,
    "Dutch": """
        aan alleen bij daar dat de deze dit dus een en er geen haar hebben heeft heb het hij hoe hun
        ik je jij kan maar meer mijn naar niet nog nu omdat ons onze ook te toch uit veel voor waar
        wat wel werd wij worden wordt zal ze zich zij zijn zo | al als dan die door met om op van
    """,
    "Tagalog": """
        akin ako akong ang ano at atin ating ay ba bakit dahil daw dito eh hindi iba ito iyon ka
        kahit kami kanila kasi kay kaya kayo ko kong kung lahat lang mag mga mo muna na naman namin
        nang natin ng nga ni nila niya niyo nya nyo pa pag pala para pero po raw rin sa sana si sila
        siya sya talaga tayo tayong wala walang yan yun yung | din mas may pang
    """,
    "Indonesian": """
        adalah agar akan aku anda apa atas atau bagi bahwa belum bisa bukan dalam dapat dari dengan
        dgn di dia hanya harus ia ini itu jadi jika juga kalau kami kamu karena ke kepada kita lagi
        lebih masih mereka nya oleh pada para saat saja sama sampai sangat saya sebagai sedang semua
        serta setelah sudah tak tapi telah tentang tersebut tidak udah untuk utk ya yang yg
        | ada dan pun
    """,
}

# Function words that are no evidence by themselves: "LA fire", "MIT wins", "raw sewage".
_NO_EVIDENCE = """
    akin ante ces chi con contra encore er est ia il la ma mia mit mo ne non pa raw sa tan tout vc
"""

_ENGLISH_WORDS = _ENGLISH.split()
ALWAYS = pl.Series(f"{_ENGLISH} {_CHATTER} {_OTHER_SCRIPTS}".split())
JAPANESE = pl.Series(_JAPANESE.split())
_TELLING = [entry.split("|")[0].split() for entry in _LATIN_SCRIPT.values()]
_AMBIGUOUS = [entry.split("|")[1].split() for entry in _LATIN_SCRIPT.values()]
_FOREIGN = [word for words in _TELLING + _AMBIGUOUS for word in words]


def drop_function_words(pieces: Pieces, exempt: Bools) -> Pieces:
    """Take the words from the function words of the languages that each row is written in."""
    words = pieces.table["word"].set(pl.Series(exempt), None).fill_null("")
    always = words.is_in(ALWAYS.implode())
    foreign = (words.is_in(_FOREIGN) & ~always).to_numpy()
    places = _foreign(
        Tokens(words, pieces.offsets, pieces.ids), np.flatnonzero(foreign[pieces.ids])
    )
    role = pl.col("role") & (LINKS | INNER | OPAQUE)
    return pieces.with_columns(
        word=pl.when(~always).then("word"), role=pl.when(always).then(role).otherwise("role")
    ).changed(places, word=pl.lit(None), role=role)


def _foreign(tokens: Tokens, places: Ints) -> Ints:
    """Return those `places` of foreign function words whose rows are in their language."""
    if not len(places):
        return places
    # Only rows with a foreign function word. Tables have a column for each language.
    rows = np.searchsorted(tokens.offsets, places, side="right") - 1
    rows, firsts, row = np.unique(rows, return_index=True, return_inverse=True)
    word_ids, word = np.unique(tokens.ids[places], return_inverse=True)
    words = tokens.strings.gather(word_ids)
    telling = np.column_stack([words.is_in(known) for known in _TELLING])[word]
    ambiguous = np.column_stack([words.is_in(known) for known in _AMBIGUOUS])[word]
    is_evidence = ~words.is_in(_NO_EVIDENCE.split()).to_numpy()[word, None]
    votes = np.add.reduceat(telling & is_evidence, firsts, dtype=np.int32)
    hints = np.add.reduceat(ambiguous | telling & ~is_evidence, firsts, dtype=np.int32)
    voters = tokens.take(rows)
    is_english = tokens.strings.is_in(_ENGLISH_WORDS).to_numpy()[voters.ids]
    english = np.add.reduceat(is_english, voters.offsets[:-1], dtype=np.int32)[:, None]

    main = (votes == votes.max(axis=1, keepdims=True)) & (votes > english)
    present = main | (votes >= 2)  # a post may say everything twice, or switch language
    certain = main & (2 * votes + hints >= 4)
    return places.compress(((telling & present[row]) | (ambiguous & certain[row])).any(axis=1))
