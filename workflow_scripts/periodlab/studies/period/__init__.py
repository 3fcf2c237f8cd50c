"""Does a period prompt move a model's grammar?"""
