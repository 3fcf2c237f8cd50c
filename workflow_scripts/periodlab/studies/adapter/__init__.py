"""Does an adapter trained on real books arrive where prompting only points?"""
