"""First names, grouped by the pronouns that they take. None is also a common word, a month or a well-known place."""


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# In each pair: the names that are recognised, and the names that replace them.
GROUPS = (
    (
        _names("""
        Aaron Adam Adrian Ahmed Alan Albert Alfred Allan Allen Andrew Andy Anthony Arnold Arthur Barry Ben Benjamin
        Benny Bernard Billy Bob Bobby Brad Brandon Brendan Brett Brian Bruce Bryan Caleb Carl Carlos Cedric Charles
        Christopher Cody Colin Connor Craig Dan Daniel Danny Darren Dave David Dennis Derek Donald Doug Dylan Ed Eddie
        Edward Eli Elijah Eric Ethan Evan Felix Fred Gary George Gerald Gordon Greg Gregory Hank Harold Harry Henry
        Howard Ian Isaac Ivan Jack Jacob Jake James Jared Jason Jeff Jeremy Jerome Jerry Jim Jimmy Joe Joel Joey John
        Johnny Jon Jonathan Jorge Jose Joseph Josh Joshua Juan Julian Justin Keith Ken Kenny Kevin Kyle Larry Leo Lewis
        Liam Louis Lucas Luis Luke Marco Marcus Mario Mark Martin Marvin Matt Matthew Michael Miguel Mike Nate Nathan
        Neil Nicholas Nick Noah Oliver Oscar Owen Paco Patrick Paul Pedro Pete Peter Phil Philip Ralph Randy Raymond
        Richard Rick Ricky Robert Roger Ron Ronald Roy Russell Ryan Samuel Scott Sean Seth Shawn Simon Stan Stanley
        Stephen Steve Steven Ted Theo Thomas Tim Timmy Timothy Toby Todd Tom Tommy Tony Travis Trevor Tyler Vincent
        Walter Wayne William Zach Zachary Zack
        """),
        _names("""
        Anders Arjun Bruno Dmitri Emeka Farid Goran Hamid Hiroshi Idris Javier Kenji Kofi Lorenzo Malik Mateo Nikhil
        Omar Pavel Rafael Rohan Stefan Tariq Tobias Vikram Yusuf
        """),
    ),
    (
        _names("""
        Abby Abigail Adele Alice Alicia Alisa Allison Alyssa Amanda Amelia Amy Andrea Angela Anita Ann Anna Anne Annie
        Ashley Ava Barbara Becky Bella Beth Betty Bianca Brenda Bridget Brittany Camille Carla Carly Carmen Carol
        Caroline Carolyn Carrie Catherine Cathy Cecilia Chloe Christina Christine Cindy Claire Clara Colleen Connie
        Cynthia Debby Debbie Deborah Debra Denise Diana Diane Donna Dora Doris Dorothy Elena Eliza Elizabeth Ella Ellen
        Ellie Elsa Emily Emma Erica Erin Eva Evelyn Faye Fiona Gina Gloria Greta Gretchen Gwen Haley Hannah Heidi Helen
        Irene Isabel Isabella Jackie Jan Jane Janet Janice Jen Jenna Jennifer Jenny Jessica Jill Joan Joanna Joanne
        Josie Judy Julia Julie Kaitlyn Kara Karen Kate Katherine Kathy Katie Katy Kayla Kimberly Kylie Laura Lauren
        Leah Leila Linda Lisa Liz Lori Lucy Lydia Maggie Mandy Marcy Margaret Maria Marie Marissa Martha Mary Maya Megan
        Melanie Melissa Meredith Mia Michelle Molly Monica Nancy Naomi Natalie Nicole Nina Nora Olivia Paige Pam
        Patricia Paula Polly Rachel Rebecca Rita Rosie Ruth Sally Samantha Sandra Sara Sarah Sharon Sheila Shirley
        Sophia Sophie Stacy Stella Stephanie Susan Susie Suzanne Suzy Sylvia Tanya Tara Teresa Tiffany Tina Valerie
        Vanessa Vicki Wanda Wendy Zoe
        """),
        _names("""
        Amara Anjali Beatriz Camila Dalia Esther Farah Fatima Giulia Helga Ingrid Imani Keiko Leticia Lucia Marisol
        Miriam Nadia Noemi Olga Priya Renata Svetlana Tamara Yasmin Zainab
        """),
    ),
    (
        _names("Alex Cameron Casey Charlie Chris Dana Jamie Jesse Jessie Kelly Kim Lee Riley Sam Sammy Terry Tracy"),
        _names("Avery Emery Finley Kai Kiran Noor Quinn Remy Rowan Sasha Skyler"),
    ),
)

# On their own these usually mean a figure of scripture, history or fiction, so they change only in arithmetic.
FAMOUS = frozenset(
    _names("""
    Aaron Adam Alice Arthur Catherine Charles Daniel David Diana Dorothy Edward Elijah Elizabeth Elsa Emma Harry Helen
    Henry Isaac Jacob Joseph Joshua Louis Luke Mario Mark Mary Matthew Noah Oscar Paul Peter Ruth Samuel William
    """)
)
