"""Work on a Dask cluster. Dask is imported only when one is used."""

from pcsearch.cluster.connection import Cluster, Scheduler
from pcsearch.cluster.importing import reading_on

__all__ = ["Cluster", "Scheduler", "reading_on"]
