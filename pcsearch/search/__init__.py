"""From a query to hits. Only `searcher` can be imported without loading numba.

Request --planner--> channels: Matches --calibration--> Ranking --> Hits
"""
