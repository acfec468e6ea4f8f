"""Find the records that describe one person or business, without labels.

A party is a person or a business. A role, such as driver or witness, names the columns that
describe a party in a claim. A mention is one appearance of a party in a claim, and its record is
its details in normalised form.

The method is that of Fellegi and Sunter. `blocking` chooses the pairs of records to compare,
`comparison` grades the agreement of each field, and `scoring` adds up the grades' weights, which
`fitting` estimates. `vetoes` keeps relatives and namesakes apart, and `matching` forms the parties.
"""
