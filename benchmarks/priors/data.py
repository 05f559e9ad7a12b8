"""The data that the built-in priors are learned on. No other benchmark may score these."""

from functools import partial

from benchmarks.data import DataSet

_classes = partial(DataSet, has_classes=True)

CLASSIFICATION = [
    _classes("modeldata/cells", "class", 600),
    _classes("modeldata/leaf_id_flavia", "species", 500),
    _classes("modeldata/hpc_data", "class", 2400),
    _classes("modeldata/mlc_churn", "churn", 2400),
    _classes("DAAG/spam7", "yesno", 2400),
    _classes("DAAG/dengue", "NoYes", 1800),
    _classes("ISLR/OJ", "Purchase", 600),
    _classes("Stat2Data/Kershaw", "Swing", 900),
    _classes("mosaicData/Weather", "city", 2400),
    _classes("dslabs/olive", "area", 500),
    _classes("Ecdat/Fishing", "mode", 600),
    _classes("AER/SwissLabor", "participation", 800),
    _classes("dslabs/gapminder", "continent", 2400),
    _classes("AER/Guns", "law", 600),
]
REGRESSION = [
    DataSet("modeldata/Sacramento", "price", 900),
    DataSet("modeldata/car_prices", "Price", 500),
    DataSet("nycflights13/weather", "pressure", 2400, "wind_gust"),
    DataSet("wooldridge/gpa2", "colgpa", 600),
    DataSet("wooldridge/airfare", "lfare", 2400, "fare id"),
    DataSet("plm/RiceFarms", "price", 600, "id"),
    DataSet("nlme/Remifentanil", "conc", 900, "ID Subject"),
    DataSet("crch/RainIbk", "rain", 500),
    DataSet("openintro/cpu", "tdp", 400),
    DataSet("mlmRev/bdf", "langPOST", 600, "schoolNR pupilNR classNR"),
    DataSet("Stat2Data/GrinnellHouses", "SalePrice", 600, "CostPerSqFt OrigPrice ListPrice"),
    DataSet("dplyr/storms", "wind", 2100, "category hurricane_force_diameter"),
]
