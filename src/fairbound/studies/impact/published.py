"""The figures that Aldarmini and Nafea report, laid out as the studies lay out their own."""

from typing import Any

from fairbound.studies.impact.forecasts import PAPER_MEASURES, forecast_scores

# A row for each discrimination measure, from v1 to v_kh; the columns are DP, EO, EOP 0 and EOP 1.
_TABLES_1_AND_5 = {
    "distinct": (
        (0.215556, 0.379859, 0.329200, 0.409190),
        (0.211955, 0.399146, 0.338270, 0.431333),
        (0.189444, 0.373309, 0.323885, 0.404792),
        (0.242605, 0.362665, 0.321347, 0.391285),
        (0.227579, 0.367171, 0.327359, 0.392154),
        (0.227591, 0.369244, 0.328872, 0.394083),
    ),
    "other": (
        (0.254301, 0.302232, 0.289028, 0.353112),
        (0.276416, 0.337613, 0.313405, 0.397409),
        (0.231948, 0.280861, 0.269754, 0.338302),
        (0.254454, 0.294174, 0.285868, 0.336438),
        (0.247409, 0.286240, 0.278960, 0.326351),
        (0.248619, 0.288530, 0.279710, 0.328981),
    ),
}
# The same rows, and last the accuracy measure's error.
_TABLES_2_4_AND_6 = {
    "acs_income": (
        (0.121, 0.488, 0.346, 0.469),
        (0.129, 0.463, 0.339, 0.444),
        (0.052, 0.447, 0.180, 0.428),
        (0.180, 0.495, 0.405, 0.476),
        (0.168, 0.498, 0.393, 0.479),
        (0.164, 0.492, 0.389, 0.473),
        (0.0704,),
    ),
    "acs_employment": (
        (0.047, 0.061, 0.098, 0.044),
        (0.047, 0.061, 0.098, 0.044),
        (0.031, 0.044, 0.081, 0.029),
        (0.065, 0.079, 0.116, 0.062),
        (0.051, 0.065, 0.102, 0.048),
        (0.044, 0.058, 0.096, 0.041),
        (0.008,),
    ),
    "acs_public_coverage": (
        (0.383, 0.440, 0.414, 0.454),
        (0.346, 0.403, 0.377, 0.417),
        (0.328, 0.310, 0.343, 0.321),
        (0.319, 0.372, 0.345, 0.386),
        (0.349, 0.406, 0.380, 0.420),
        (0.333, 0.391, 0.364, 0.405),
        (0.3433,),
    ),
    "adult": (
        (0.067, 0.078, 0.048, 0.143),
        (0.099, 0.110, 0.092, 0.171),
        (0.082, 0.067, 0.062, 0.128),
        (0.067, 0.079, 0.049, 0.145),
        (0.067, 0.080, 0.050, 0.145),
        (0.067, 0.080, 0.050, 0.146),
        (0.066,),
    ),
    "census_income": (
        (0.251, 0.251, 0.302, 0.299),
        (0.207, 0.264, 0.326, 0.290),
        (0.220, 0.329, 0.348, 0.353),
        (0.213, 0.213, 0.269, 0.204),
        (0.232, 0.222, 0.274, 0.245),
        (0.230, 0.220, 0.271, 0.243),
        (0.1329,),
    ),
    "compas": (
        (0.112, 0.107, 0.100, 0.112),
        (0.138, 0.133, 0.126, 0.138),
        (0.037, 0.028, 0.040, 0.025),
        (0.140, 0.135, 0.128, 0.140),
        (0.140, 0.135, 0.127, 0.140),
        (0.140, 0.135, 0.127, 0.140),
        (0.0714,),
    ),
    "heritage_health": (
        (0.345, 0.396, 0.343, 0.461),
        (0.355, 0.378, 0.325, 0.443),
        (0.258, 0.243, 0.214, 0.309),
        (0.365, 0.416, 0.363, 0.481),
        (0.414, 0.464, 0.411, 0.530),
        (0.418, 0.469, 0.416, 0.534),
        (0.1875,),
    ),
}


def _errors(table: tuple[tuple[float, ...], ...]) -> dict[str, dict[str, float]]:
    return {
        measure: dict(zip(forecast_scores(measure), row, strict=True))
        for measure, row in zip(PAPER_MEASURES, table, strict=False)
    }


def published_synthetic() -> dict[str, Any]:
    """Tables 1 and 5, and the figures in the text of sections 4, 12 and 15."""
    return {
        "graphs": {"all": 2160, "distinct": 964, "other": 1196},
        "errors": {
            "all": {"accuracy": {"accuracy": 0.177}},
            **{graphs: _errors(table) for graphs, table in _TABLES_1_AND_5.items()},
        },
        "raised": {"dp": 0.321, "eo": 0.443},
        "correlations": {
            "R_A": {"dp": 0.052, "dp_shared": 0.013},
            "R_X": {"dp": -0.017, "dp_signed": -0.072},
        },
    }


def published_real(dataset: str) -> dict[str, dict[str, float]]:
    """A dataset's errors in Tables 2, 4 and 6, as {measure: {score: error}}."""
    return _errors(_TABLES_2_4_AND_6[dataset])
