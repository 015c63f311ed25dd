"""Files as people really save them give the clean file's result, or a message with the cause."""

import csv
import io
import random
import unicodedata

import pandas as pd
import pytest

import mors_core as mors
from mors_core import MorsError, limits
from mors_tools.files.columns import ITEMS, LISTS, PROVIDERS, RATINGS, SCORES, TEST, Reading
from mors_tools.files.tables import read_table
from tests.data.helpers import CLEAN, EXPECTED, MADE_BY, ROWS, refusal, rows, triples
from tests.helpers import frame

VARIANTS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "double colons": CLEAN.replace(",", "::"),
    "double colons, no header": ROWS.replace(",", "::"),
    "no header": ROWS,
    "no header, a last separator": ROWS.replace("\n", ",\n"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "other names": "UserID,movieId,Stars\n" + ROWS,
    "recbole names": "user_id:token,item_id:token,rating:float\n" + ROWS,
    "spaces": CLEAN.replace(",", " , "),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "reordered and extra": "note,rating,item,user\nx,4.5,Café,ann\n,2,B,ann\n,3,C,bob\n,1,Café,bob",
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "title": "Ratings, 2024\n\n" + CLEAN,
    "two rows of header": "Who,What,How much\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "signs and exponents": CLEAN.replace(",2", ",+2.").replace(",3", ", 3E0"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted": '"user","item","rating"\n' + ROWS.replace("ann", '"ann"'),
    "quoted after a space": CLEAN.replace(",B", ', "B"'),
    "two files joined": CLEAN + "\ufeff" + CLEAN,
    "separated by spaces": CLEAN.replace(",", "  "),
    "quoted and separated by spaces": CLEAN.replace(",", " ").replace("ann", '"ann"'),
    "no last newline": CLEAN.strip(),
    "no-break spaces": CLEAN.replace("ann", "\xa0ann\xa0"),
    "pandas' index": ","
    + "".join(f"{n or ''},{row}".lstrip(",") for n, row in enumerate(CLEAN.splitlines(True))),
    "score for rating": CLEAN.replace("rating", "score"),
    "reviews over lines": CLEAN.replace(
        "\n", ',"Good.\nFunny, sad, long, odd, and ""new""."\n'
    ).replace('"Good.\nFunny, sad, long, odd, and ""new""."', "review", 1),
}


@pytest.mark.parametrize("text", VARIANTS.values(), ids=VARIANTS)
def test_variant_reads_as_the_clean_file(load, text):
    assert triples(load(text)) == EXPECTED
    assert load(text).fingerprint == load(CLEAN).fingerprint


REFUSED = {
    "totals": (CLEAN + "Total,,10.5\n", "line 6.*total"),
    "full totals": (CLEAN + "Total,4,10.5\n", "line 6.*totals"),
    "not a number": (CLEAN + "bob,B,n/a\n", "line 6: the rating 'n/a' is not a number"),
    "blank rating": (CLEAN + "\nbob,B,\n", "line 7.*not a number"),
    "infinite": (CLEAN + "bob,B,inf\n", "line 6.*not a number"),
    "absurd": (CLEAN + "bob,B,1e200\n", "line 6.*too large"),
    "decimal comma in csv": (CLEAN + "bob,B,4,5\n", "line 6: 4 fields.*decimal comma"),
    "thousands or decimals": ("user;item;rating\nann;B;1,234\n", "line 2.*comma"),
    "line after a long field": ('user,item,rating,note\na,B,1,"x\ny"\na,C,?,z\n', "line 4"),
    "open quote": ('user,item\nann,"B\nbob,C\n', "line 2.*quote"),
    "line after blanks": (CLEAN + "\n  \n,,\nbob,B,?\n", "line 9.*not a number"),
    "quote never closed": ('user,item,note\na,B,x\na,C,"y\nb,B,z\n', "line 3.*quote"),
    "quote closed later": ('user,item,note\na,B,"Open\na,C,Mid\nb,B,Shut"\n', "line 2.*quote"),
    "the same, in the middle": ('user,x,item\na,"Open,B\nb,Shut",C\n', "line 2.*quote"),
    "the same, with spaces": ('user,item,x\na, B, "Open\nb, C, Shut"\n', "line 2.*quote"),
    "the same, with one space": ('user,item,x\na,B, "Open\nb,C, Shut"\n', "line 2.*quote"),
    "quote in a short record": ('user,x,item\na,y,B\na,"y,C\nb,z,B\n', "line 3.*quote"),
    "row above the header": ("ann,B,2\n" + CLEAN, "line 1 looks like a row.*line 2"),
    "a note in another column": (
        "user,item,rating,note\nann,B,1,\n,,,checked\n",
        "line 3.*is empty",
    ),
    "backslash": ('"user";"x";"item"\n"a";"The \\"Owl\\"; a tale";"B"\n', "line 2.*backslash"),
    "no header, many columns": ("1,B,3,4,5\n", "no header, give positions"),
    "empty": ("", "is empty"),
    "only a header": ("user,item,rating\n", "no rows"),
    "unknown names": ("who,what,rating\n" + ROWS, "no user column.*--columns user="),
    "unknown rating name": ("user,item,grade\n" + ROWS, "--columns rating=grade"),
    "two item columns": ("user,isbn,book,rating\na,B,C,1\n", "could each be the item"),
    "long id": (CLEAN + f"bob,{'x' * 2000},1\n", "line 6.*1,000 characters"),
    "latin-1": (CLEAN.encode("latin-1"), "line 2.*--encoding"),
    "utf-16": (CLEAN.encode("utf-16"), "--encoding"),
    "local dates": ("user,item,rating,date\nann,B,1,01/02/2024\n", "line 2.*timestamp=none"),
    "conflict": (CLEAN + "ann,B,5\n", "line 3 and line 6.*--duplicates"),
}


@pytest.mark.parametrize(("text", "message"), REFUSED.values(), ids=REFUSED)
def test_refusal_names_the_file_and_cause(load, text, message):
    with pytest.raises(MorsError, match=f"r.csv.*{message}"):
        load(text)


def test_options_for_encoding_and_names(load):
    files = (text.encode("cp1252") for text in ("who,what,grade\n" + ROWS, MADE_BY))
    loaded = load(*files, encoding="cp1252", columns="user=who,item=what,rating=grade")
    assert triples(loaded) == EXPECTED


def test_misspelt_column_option_is_not_ignored(load):
    with pytest.raises(MorsError, match="no column 'grdae'"):
        load(CLEAN, columns="rating=grdae")


def test_ids_are_text(load):
    ratings = "user,item,rating\nu,007,1\nu,7,2\nu,012345678X,3\n"
    catalogue = load(ratings, "item,provider\n007,NA\n7,None\n012345678X,Unknown\n").catalogue
    assert list(catalogue.items) == ["007", "012345678X", "7"]
    assert list(catalogue.providers) == ["NA", "None"]


@pytest.mark.parametrize(("rule", "kept"), [("highest", 5), ("lowest", 2), ("mean", 3.5)])
def test_repeated_rating_follows_the_rule(load, rule, kept):
    assert triples(load("user,item,rating\nann,B,2\nann,B,5\n", duplicates=rule)) == {
        ("ann", "B", kept)
    }


@pytest.mark.parametrize("times", [("20", "3"), ("2024-02-01", "2024-01-31T10:00:00")])
def test_later_timestamp_wins(load, times):
    text = "user,item,rating,timestamp\nann,B,2,{}\nann,B,5,{}\n".format(*times)
    assert triples(load(text)) == {("ann", "B", 2)}


@pytest.mark.parametrize("time", ["20", "2024-02-01"])
def test_empty_timestamps_are_counted_and_settle_nothing(load, time):
    text = f"user,item,rating,timestamp\nann,B,2,\nann,C,5,{time}\nbob,C,1,{time[:-1]}2\n"
    data = load(text)
    assert len(triples(data)) == 3 and "timestamps are empty" in data.notices[0]
    assert "(1 in all)" in data.notices[0]
    assert "timestamp" in refusal(mors.compare, data, "popular", split="time")
    assert "--duplicates" in refusal(load, text + f"ann,B,4,{time}\n")


def test_lines_of_a_review_that_look_like_rows(load):
    review = "Pros:\nfast,light,cheap,small"
    table = pd.DataFrame({"user": "u", "item": ["B", "C"], "rating": 5, "review": [review, "ok"]})
    text = table.to_csv(index=False)
    assert "--multiline" in refusal(load, text)
    assert triples(load(text, multiline=True)) == {("u", "B", 5), ("u", "C", 5)}
    assert "line 2: a quote" in refusal(load, text.replace('small"', "small"), multiline=True)


def test_providers_with_other_ids_are_refused(load):
    with pytest.raises(MorsError, match=r"2 item ids.*'1\.0'"):
        load("user,item,rating\nu,1,1\nu,2,2\n", "item,provider\n1.0,P\n2.0,Q\n")


@pytest.mark.parametrize(("limit", "message"), [("ROWS", "limit is 3"), ("FILE_BYTES", "limit")])
def test_limits(load, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(MorsError, match=message):
        load(CLEAN)


def test_job_too_large_for_memory_is_refused():
    with pytest.raises(MorsError, match=r"needs about.*Do less"):
        limits.require_memory(2**60, "This", "Do less.")


def test_quote_in_a_title_loses_no_provider(load):
    providers = 'item\tprovider\ttitle\nCafé\tP\t"Heroes\nB\tQ\tDune\nC\tR\tEmma\n'
    assert "p.csv, line 2: a quote" in refusal(load, CLEAN, providers)
    for mended in (providers.replace('"', ""), providers.replace("Heroes", 'Heroes"')):
        assert list(load(CLEAN, mended).catalogue.providers) == ["P", "Q", "R"]


def test_open_quote_in_a_large_file_is_traced_to_its_line(load):
    text = 'user,item,review\nann,B,ok\nann,C,"Great\n' + f"bob,B,{'x' * 4000}\n" * 10_000
    assert "line 3: a quote" in refusal(load, text)


NOTICES = {
    "Ratings\n" + CLEAN: "above the header are skipped, first on line 1 (1 in all)",
    CLEAN + CLEAN: "repeats of the header are skipped, first on line 6 (1 in all)",
    CLEAN + "ann,B,2\nann,B,2\n": "repeat a user and item are merged (2 in all)",
    CLEAN + "ANN,C,1\n": "such as 'ANN', 'ann', are kept apart (2 in all)",
    ROWS: "read by position: user=1, item=2, rating=3",
    CLEAN.replace("rating", "score"): "'score' is read as the rating",
    'user,item,note\nann,B,"a\nb"\n': "over several lines, first on line 2 (1 in all)",
    CLEAN + "ann,D,1\n": "items such as 'D' have no provider (1 in all)",
}


@pytest.mark.parametrize(("text", "notice"), NOTICES.items())
def test_what_is_dropped_or_guessed_is_stated(load, text, notice):
    assert notice in " ".join(load(text).notices)


def test_clean_files_need_no_notice(load):
    assert load(CLEAN).notices == ()


RANKED = "user item rank, u A 1, u B 2, u C 3"
RUN = "user item rank score method, u A 1 0.9 m, u B 2 0.5 m"
QRELS = "user item relevance, 1 11 1, 1 12 0"
TOOLS = {
    "qrels with tabs": (TEST, "1\t0\t11\t1\n1\t0\t12\t0\n", QRELS),
    "qrels with spaces": (TEST, "1 0 11 1\n1  Q0 12\t0\n", QRELS),
    "qrels with a header": (TEST, "query_id,doc_id,relevance\n1,11,1\n1,12,0\n", QRELS),
    "item 0 is no qrel": (
        TEST,
        "1,0,5,9\n1,2,4,9\n",
        "user item rating timestamp, 1 0 5 9, 1 2 4 9",
    ),
    "elliot": (LISTS, "1\t11\t0.9\n1\t12\t0.5\n", "user item score, 1 11 0.9, 1 12 0.5"),
    "run": (LISTS, "u Q0 A 1  0.9 m\nu\tQ0\tB\t2\t0.5\tm\n", RUN),
    "run with q0": (
        SCORES,
        "u q0 A 1 0.9 m\nu q0 B 2 0.5 m\n",
        "user item score rank method, u A 0.9 1 m, u B 0.5 2 m",
    ),
    "run with trailing fields": (LISTS, "u Q0 A 1 0.9 m # a, b\nu Q0 B 2 0.5 m\n", RUN),
    "item list": (LISTS, "user_id,item_list\nu,A B C\n", RANKED),
    "item list with commas": (LISTS, "user\titems\nu\tA, B,C\n", RANKED),
    "item list from Python": (LISTS, "user\titem_list\nu\t['A', 'B', \"C\"]\n", RANKED),
    "item list from NumPy": (LISTS, "user,item_list\nu,['A' 'B'  'C']\n", RANKED),
    "held-out items": (TEST, "user,items\nu,A B\n", "user item, u A, u B"),
    "a quotation between tabs": (ITEMS, 'id\tname\n1\t"Al" Day\n', 'item title, 1 "Al" Day'),
    "ids of artists": (ITEMS, "id\tname\n1\tAbba\n", "item title, 1 Abba"),
}


@pytest.mark.parametrize(("layout", "text", "expected"), TOOLS.values(), ids=TOOLS)
def test_files_of_other_tools(write, layout, text, expected):
    assert rows(write("f.txt", text), layout) == expected


def test_columns_by_position(write):
    path, columns = write("l.tsv", "5\t4\t0.9\n5\t3\t0.5\n1\t2\t0.8\n"), "user=1,item=2"
    assert rows(path, LISTS, columns=columns) == "user item score, 5 4 0.9, 5 3 0.5, 1 2 0.8"
    assert rows(write("l.csv", "u,A\nv,B\n"), LISTS, columns=columns) == "user item, u A, v B"
    assert rows(write("l.csv", "u,A\n1,B\n"), LISTS, columns=columns) == "user item, u A, 1 B"
    assert rows(write("l.csv", "user,x\n1,A\n"), LISTS, columns=columns) == "user item, 1 A"
    # The same option reaches the other files, and must not spoil them.
    assert rows(write("t.csv", "item,user\nA,u\n"), RATINGS, columns=columns) == "user item, u A"
    assert rows(write("p.csv", "4,P\n"), PROVIDERS, columns=columns) == "item provider, 4 P"
    assert rows(write("q", "1 0 11 1\n1 0 12 0\n"), TEST, columns=columns) == QRELS
    assert "no column '4'" in refusal(rows, path, LISTS, columns="rank=4")


def test_option_may_name_its_file_by_kind_or_by_path(load, write):
    names = "item,provider\nCafé,Émile\nB,Q\n"
    for file in ("ratings", write("r.csv", "")):
        text = CLEAN.replace("rating", "grade").encode("cp1252")
        loaded = load(text, names, encoding=f"{file}:cp1252", columns=f"{file}:rating=grade")
        assert triples(loaded) == EXPECTED and "Émile" in loaded.catalogue.providers
    loaded = load(CLEAN.encode("cp1252"), names, encoding="providers:utf-8,cp1252")
    assert "Émile" in loaded.catalogue.providers
    assert "Did you mean 'ratings'" in refusal(load, CLEAN, encoding="raitings:cp1252")


@pytest.mark.parametrize("columns", [None, "rating=score"])
def test_score_is_the_tests_rating_and_the_lists_score(columns):
    table = frame("user item score, u A 4")
    assert rows(table, TEST, columns=columns) == "user item rating, u A 4"
    assert rows(table, LISTS, columns=columns) == "user item score, u A 4"


def test_recbole_sequence_of_genres(load, write):
    items = (
        "item_id:token\tmovie_title:token_seq\tclass:token_seq\nB\tThe B\tDrama War\nC\tC\tWar\n"
    )
    catalogue = load(CLEAN, items=write("ml.item", items)).catalogue
    assert catalogue.attributes["genre"].lengths.tolist() == [2, 1, 0]
    assert catalogue.titles[0] == "The B"


PLAIN = pd.DataFrame({"user": [1, 2], "item": [11, 12]})
FRAMES = {
    "a saved index": PLAIN.assign(**{"Unnamed: 0": [0, 1]}),
    "categorical floats": PLAIN.astype(float).astype("category"),
    "floats as objects": PLAIN.astype(float).astype(object),
    "nullable": PLAIN.astype("Float64"),
    "index and column": PLAIN.set_index("user", drop=False),
    "two indices, one a column": PLAIN.set_index(["user", "item"]).assign(user=[1, 2]),
    "repeated labels": PLAIN.set_axis([7, 7]),
}


@pytest.mark.parametrize("table", FRAMES.values(), ids=FRAMES)
def test_frames_as_pandas_leaves_them(table):
    assert rows(table, RATINGS) == "user item, 1 11, 2 12"


def test_frames_that_cannot_be_trusted():
    assert "too long for a float" in refusal(rows, PLAIN.assign(item=[2.0**60, 1]), RATINGS)
    assert "no user column" in refusal(rows, pd.DataFrame([[5, 4, 0.9]]), SCORES)
    assert "row 2: the user" in refusal(rows, PLAIN.assign(user=[1, [2]]), RATINGS)


def split(train, test, providers="item provider, 11 P, 12 P, 13 Q, 14 Q"):
    made_by = providers if providers == "self" else frame(providers)
    return mors.load(train=frame(train), test=frame(test), providers=made_by)


def test_a_few_pairs_in_both_parts_leave_the_test():
    data = split("user item, u 11, v 12", "user item, u 11, u 12, v 13")
    assert triples(data, data.held_out) == {("u", "12", 1), ("v", "13", 1)}
    assert triples(data, ~data.held_out) == {("u", "11", 1), ("v", "12", 1)}
    assert "leave the test (1 in all)" in data.notices[0]
    assert "2 of its 3 pairs" in refusal(
        split, "user item, u 11, v 12", "user item, u 11, v 12, v 13"
    )


@pytest.mark.parametrize("providers", ["self", "item provider, 11 P, 12 P, 13 Q"])
@pytest.mark.parametrize("test", ["u 11.0, v 12.0", "u 011, v 13", "u x, v y", "u 13, 1.0 13"])
def test_test_ids_in_another_form_are_refused(test, providers):
    message = refusal(split, "user item, u 12, v 11, 1 11, w 13", f"user item, {test}", providers)
    assert "test frame" in message and "Ids are text" in message


def test_grades_of_relevance_are_not_ratings():
    data = split("user item, u 11", "user item relevance, u 12 2, u 13 0")
    assert data.graded and not data.has_ratings
    assert triples(data, data.held_out) == {("u", "12", 2), ("u", "13", 0)}


AWKWARD = [*"abé7 ,;|\t\"'\\#", ", ", '""', "NA", "user", "::"]


def random_file(rng):
    """A well-formed file with awkward text: its rows, and the text of each of its records."""

    def text(marks):
        return "".join(rng.choices(marks, k=rng.randint(0, 4)))

    names = rng.sample(["user", "item", "rating", "note"], 4)
    style = {
        "delimiter": rng.choice(",;\t|"),
        "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
    table = [
        {
            "user": f"{text(AWKWARD)}u{n}".strip(),
            "item": f"i{text(AWKWARD)}".strip(),
            "rating": str(rng.randint(1, 5)),
            "note": text([*AWKWARD, "\n"]),
        }
        for n in range(rng.randint(2, 8))
    ]
    records = []
    for row in [names, *([row[name] for name in names] for row in table)]:
        csv.writer(record := io.StringIO(), lineterminator="\n", **style).writerow(row)
        records.append(record.getvalue())
    return table, records, style["delimiter"]


def damaged(rng, records, mark):
    """Stray quotes at the edges of fields, or a separator gained or lost, in one or two records."""
    hit = rng.sample(range(1, len(records)), rng.randint(1, 2))
    for at in hit:
        head, _, tail = rng.choice([str.partition, str.rpartition])(records[at][:-1], mark)
        forms = [f'"{head}{mark}{tail}', f'{head}"{mark}{tail}', f'{head}{mark}"{tail}']
        forms += [f'{head}{mark}{tail}"', f"{head}{mark * 2}{tail}", head + tail]
        records[at] = rng.choice(forms) + "\n"
    return {at - 1 for at in hit}


def test_random_tables_give_the_same_rows_or_a_refusal(write):
    outcomes = []
    for seed in range(200):
        rng = random.Random(seed)
        table, records, mark = random_file(rng)
        hit = damaged(rng, records, mark) if seed % 2 else set()
        text = "".join(records).replace("\n", rng.choice(["\n", "\r\n"]))
        try:
            read = read_table(write("r.csv", text), RATINGS, Reading())
            found = list(zip(read.text("user"), read.text("item"), read.numbers("rating")))
        except MorsError as error:
            assert "line" in str(error), text
            outcomes.append((bool(hit), "refused"))
            continue
        # A damaged row may come back with its damage, but no row is lost and no other changes.
        assert len(found) == len(table), text
        for at in set(range(len(table))) - hit:
            assert found[at] == (table[at]["user"], table[at]["item"], int(table[at]["rating"])), (
                text
            )
        outcomes.append((bool(hit), "read"))
    assert outcomes.count((False, "refused")) <= 1
    assert min(outcomes.count((True, "read")), outcomes.count((True, "refused"))) > 10


def test_digits_of_other_scripts_are_numbers_and_other_signs_are_refused(write):
    def ratings(*cells):
        rows = "".join(f"u,{item},{cell}\n" for item, cell in zip("ABC", cells))
        path = write("ratings.csv", f"user,item,rating\n{rows}")
        return mors.load(ratings=path, providers="self").ratings.values.tolist()

    assert ratings("４", "٣.٥", "－１．５") == [4, 3.5, -1.5]
    for sign in ("2²", "½", "①"):
        with pytest.raises(mors.MorsError, match=r"line 3: the rating .* is not a number"):
            ratings("4", sign)
