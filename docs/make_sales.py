"""Write the walk-through's tables, sales.csv and next_month.csv, into the current folder."""

import numpy as np
import pandas as pd

random = np.random.RandomState(4)
count = 66
budget = random.uniform(10, 60, count)
shops = pd.DataFrame(
    {
        "shop": [f"S{number:03}" for number in range(1, count + 1)],
        "region": random.choice(["north", "south", "west"], count),
        "price": random.normal(20, 3, count).round(2),
        "tv": (0.6 * budget + random.normal(0, 1.5, count)).round(1),
        "radio": (0.3 * budget + random.normal(0, 1.5, count)).round(1),
    }
)
shops["total_ads"] = (shops.tv + shops.radio + random.normal(0, 0.2, count)).round(1)
expected = 200 + 2 * shops.tv + shops.radio - 4 * shops.price + 15 * (shops.region == "west")
shops["revenue"] = (expected + random.normal(0, 12, count)).round(1)
shops.loc[[7, 31], "price"] = np.nan

shops.head(60).to_csv("sales.csv", index=False)
shops.tail(6).drop(columns="revenue").to_csv("next_month.csv", index=False)
