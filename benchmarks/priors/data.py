"""The data that the built-in priors are learned on. No other benchmark may score these."""

from functools import partial

from benchmarks.data import DataSet

_classes = partial(DataSet, has_classes=True)

CLASSIFICATION = [
    _classes("modeldata/cells", "class", 600),
    _classes("modeldata/leaf_id_flavia", "species", 500),
    _classes("modeldata/hpc_data", "class", 900),
    _classes("modeldata/mlc_churn", "churn", 1200),
    _classes("DAAG/spam7", "yesno", 900),
    _classes("DAAG/dengue", "NoYes", 1500),
    _classes("ISLR/OJ", "Purchase", 600),
    _classes("Stat2Data/Kershaw", "Swing", 1200),
    _classes("mosaicData/Weather", "city", 900),
    _classes("dslabs/olive", "area", 500),
    _classes("Ecdat/Fishing", "mode", 600),
    _classes("AER/SwissLabor", "participation", 800),
    _classes("dslabs/gapminder", "continent", 1200),
    _classes("AER/Guns", "law", 600),
]
REGRESSION = [
    DataSet("modeldata/Sacramento", "price", 900),
    DataSet("modeldata/car_prices", "Price", 500),
    DataSet("nycflights13/weather", "pressure", 900, "wind_gust"),
    DataSet("wooldridge/gpa2", "colgpa", 600),
    DataSet("wooldridge/airfare", "lfare", 1500, "fare id"),
    DataSet("plm/RiceFarms", "price", 600, "id"),
    DataSet("nlme/Remifentanil", "conc", 900, "ID Subject"),
    DataSet("crch/RainIbk", "rain", 500),
    DataSet("openintro/cpu", "tdp", 400),
    DataSet("mlmRev/bdf", "langPOST", 600, "schoolNR pupilNR classNR"),
    DataSet("Stat2Data/GrinnellHouses", "SalePrice", 600, "CostPerSqFt OrigPrice ListPrice"),
    DataSet("dplyr/storms", "wind", 1200, "category hurricane_force_diameter"),
]
