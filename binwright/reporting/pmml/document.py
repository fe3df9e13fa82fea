"""A scorecard as a PMML 4.4 document."""

from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element, indent, tostring

from binwright.core.layout import UNSEEN
from binwright.reporting.pmml.elements import (
    FieldNames,
    build_call,
    build_constant,
    build_element,
    build_reference,
)
from binwright.reporting.pmml.fields import FeatureFields
from binwright.reporting.pmml.predicates import build_bin_predicate, build_bin_predicate_2d
from binwright.scoring.card import Card
from binwright.scoring.grades import Grades
from binwright.scoring.provenance import get_version
from binwright.scoring.reasons import check_reason_count, compute_reference_points
from binwright.scoring.records import CardTerm, ScorecardTerm

_XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_NAMESPACE = "http://www.dmg.org/PMML-4_4"


def generate_card_pmml(card: Card, reason_count: int = 3) -> str:
    """Return the text of the document; see `Scorecard.to_pmml`."""
    check_reason_count(reason_count)
    field_names = FieldNames(card.binnings)
    outputs = list(_generate_output_fields(card, reason_count, field_names))
    features = {
        name: FeatureFields(name, binning.layout, field_names)
        for name, binning in card.binnings.items()
    }
    target_name = field_names.allocate_name("predicted_score")
    characteristics = list(_generate_characteristics(card, features))
    derived_fields = [field for fields in features.values() for field in fields.derived_fields]
    model = build_element(
        "Scorecard",
        build_element(
            "MiningSchema",
            *(build_element("MiningField", name=name) for name in features),
            build_element("MiningField", name=target_name, usageType="target"),
        ),
        build_element("Output", *outputs),
        *([build_element("LocalTransformations", *derived_fields)] if derived_fields else []),
        build_element("Characteristics", *characteristics),
        functionName="regression",
        useReasonCodes=True,
        reasonCodeAlgorithm="pointsBelow",
        baselineMethod="other",
    )
    application = build_element("Application", name="binwright", version=get_version())
    data_dictionary = build_element(
        "DataDictionary",
        *(fields.build_data_field() for fields in features.values()),
        build_element("DataField", name=target_name, optype="continuous", dataType="double"),
    )
    header = build_element("Header", application)
    root = build_element("PMML", header, data_dictionary, model, xmlns=_NAMESPACE, version="4.4")
    indent(root)
    return f"{_XML_DECLARATION}\n{tostring(root, encoding='unicode')}\n"


def _generate_output_fields(
    card: Card, reason_count: int, field_names: FieldNames
) -> Iterator[Element]:
    def build_output(name: str, data_type: str, *children: Element, **fields: str | int) -> Element:
        return build_element(
            "OutputField",
            *children,
            name=field_names.allocate_name(name),
            optype="categorical" if data_type == "string" else "continuous",
            dataType=data_type,
            **fields,
        )

    score_type = "integer" if card.scaling.whole_points else "double"
    yield (score := build_output("score", score_type, feature="predictedValue"))
    score_name = score.attrib["name"]
    difference = build_call("-", build_reference(score_name), card.scaling.offset)
    odds = build_call("exp", build_call("/", difference, card.scaling.factor))
    probability = build_call("/", 1.0, build_call("+", 1.0, odds))
    yield build_output("probability", "double", probability, feature="transformedValue")
    if card.grades is not None:
        grade = _build_grade_expression(card.grades, score_name)
        yield build_output("grade", "string", grade, feature="transformedValue")
    for rank in range(1, reason_count + 1):
        yield build_output(f"reason_{rank}", "string", feature="reasonCode", rank=rank)


def _build_grade_expression(grades: Grades, score_name: str) -> Element:
    expression = build_constant(grades.labels[-1])
    for cutoff, label in reversed(list(zip(grades.cutoffs, grades.labels, strict=False))):
        is_reached = build_call("greaterOrEqual", build_reference(score_name), cutoff)
        expression = build_call("if", is_reached, label, expression)
    return expression


def _generate_characteristics(
    card: Card, features: Mapping[str, FeatureFields]
) -> Iterator[Element]:
    # Evaluators report a reason code that loses 0 points, but not one that gains points. So the
    # bins without a loss share the code of the constant, which gains 1 point over its baseline.
    constant_name = FieldNames(term.name for term in card.terms).allocate_name("constant")
    yield build_element(
        "Characteristic",
        build_element("Attribute", build_element("True"), partialScore=card.constant),
        name=constant_name,
        reasonCode=constant_name,
        baselineScore=card.constant - 1,
    )
    for term in card.terms:
        baseline, attributes = compute_reference_points(term), []
        for bin_index, predicate in _generate_bin_predicates(term, features):
            points = float(term.points_by_bin[bin_index])
            code = term.name if points < baseline else constant_name
            if predicate.tag != "False":
                attributes.append(
                    build_element("Attribute", predicate, partialScore=points, reasonCode=code)
                )
        yield build_element(
            "Characteristic",
            *attributes,
            name=term.name,
            reasonCode=term.name,
            baselineScore=baseline,
        )


def _generate_bin_predicates(
    term: CardTerm, features: Mapping[str, FeatureFields]
) -> Iterator[tuple[int, Element]]:
    for index in *range(len(term.points)), UNSEEN:
        if isinstance(term, ScorecardTerm):
            yield index, build_bin_predicate(term.binning.layout, features[term.name], [index])
        else:
            yield index, build_bin_predicate_2d(term.binning.layout, features, index)
