"""Public tables of classes, wide and tall.

`PLEACHED_DATA` names the folder of the shared data, and `R_LIBRARY` that of the R packages
mlbench and modeldata (Debian's r-cran-mlbench and r-cran-modeldata).
"""

import bz2
import lzma
import os
import warnings
from functools import partial
from pathlib import Path

import rdata
from sklearn.datasets import load_breast_cancer, load_wine

import pleached
from pleached.resampling.preparation import as_resampled


def _file(name, target="class", drop=()):
    path = Path(os.environ["PLEACHED_DATA"]) / name
    return as_resampled(pleached.read(path, target, drop=drop), None, task="classification")


def _bundled(load):
    return as_resampled(*load(return_X_y=True, as_frame=True), task="classification")


def _from_r(read, package, name, target, drop=()):
    folder = Path(os.environ.get("R_LIBRARY", "/usr/lib/R/site-library")) / package / "data"
    with warnings.catch_warnings(action="ignore"):
        frame = read(folder, name).rename(columns=str)
    return as_resampled(
        frame.drop(columns=list(drop)).reset_index(drop=True), target, task="classification"
    )


def _own_file(folder, name):
    return rdata.read_rda(folder / f"{name}.rda")[name]


def _lazy_database(folder, name):
    """An entry is its length in four bytes, a letter, and then raw LZMA2 or, for "2", bzip2."""
    start, size = map(int, rdata.read_rds(folder / "Rdata.rdx")["variables"][name])
    entry = (folder / "Rdata.rdb").read_bytes()[start + 4 : start + size]
    raw = lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA2}])
    data = (bz2 if entry[:1] == b"2" else raw).decompress(entry[1:])
    return rdata.conversion.convert(rdata.parser.parse_data(data, extension=".rds"))


_mlbench = partial(_from_r, _own_file, "mlbench")
_modeldata = partial(_from_r, _lazy_database, "modeldata")

TABLES = {
    "alzheimer": lambda: _modeldata("ad_data", "Class"),
    "attrition": lambda: _modeldata("attrition", "Attrition"),
    "breast": lambda: _bundled(load_breast_cancer),
    "cells": lambda: _modeldata("cells", "class", ["case"]),
    "churn": lambda: _modeldata("mlc_churn", "churn"),
    "cns": lambda: _file("expression/pomeroy_cns.csv.gz"),
    "colon": lambda: _file("expression/alon_colon.csv.gz"),
    "credit": lambda: _modeldata("credit_data", "Status"),
    "diabetes": lambda: _mlbench("PimaIndiansDiabetes2", "diabetes"),
    "glass": lambda: _mlbench("Glass", "Type"),
    "heart": lambda: _file("interactions/heart_disease_uci.csv", "HeartDisease", ["id"]),
    "ionosphere": lambda: _mlbench("Ionosphere", "Class"),
    "leukaemia": lambda: _file("expression/golub_leukemia.csv.gz", drop=["split"]),
    "methylation": lambda: _file("expression/christensen_methylation.csv.gz"),
    "prostate": lambda: _file("expression/singh_prostate.csv.gz"),
    "sonar": lambda: _mlbench("Sonar", "Class"),
    "splice": lambda: _file("interactions/splice_junctions.csv.gz", drop=["instance"]),
    "srbct": lambda: _file("expression/khan_srbct.csv.gz", drop=["split"]),
    "vehicle": lambda: _mlbench("Vehicle", "Class"),
    "votes": lambda: _mlbench("HouseVotes84", "Class"),
    "wine": lambda: _bundled(load_wine),
}
# Every third table had no part in the choice of any method or constant.
UNSEEN = list(TABLES)[2::3]
