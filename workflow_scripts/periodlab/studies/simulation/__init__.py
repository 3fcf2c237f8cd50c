"""Do chapters by synthetic author personas resemble human genres?"""
